package io.weft.example.postbox;

import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Subject;

class PostboxConformanceTest extends ConformanceKit {
    @Override
    protected Subject subject() {
        return Subject.of(Weft::registry, () -> Hints.any().withProvider("postbox"));
    }
}
