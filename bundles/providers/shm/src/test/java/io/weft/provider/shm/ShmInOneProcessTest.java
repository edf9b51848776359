package io.weft.provider.shm;

import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Subject;
import org.junit.jupiter.api.Tag;

@Tag("full")
class ShmInOneProcessTest extends ConformanceKit {
    @Override
    protected Subject subject() {
        return Subject.of(Weft::registry, () -> Hints.any().withProvider("shm"));
    }
}
