package io.weft.itests.container;

import io.weft.api.Hints;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Subject;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The kit, on the registry service and the provider's bundle. */
class ShmConformanceTest extends ConformanceKit {
    @RegisterExtension
    final Platform platform = new Platform();

    @BeforeEach
    void install() throws Exception {
        platform.install(Platform.SHM);
    }

    @Override
    protected Subject subject() {
        return Subject.of(Platform::registry, () -> Hints.any().withProvider("shm"));
    }

    /** No test here: the provider's own module runs the long checks. */
    @Override
    protected Stream<DynamicNode> conformsAtLength() {
        return Stream.empty();
    }
}
