package io.weft.link;

import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Subject;

class LinkOnShmConformanceTest extends ConformanceKit {
    @Override
    protected Subject subject() {
        return Subject.of(
                        Weft::registry,
                        () -> Hints.any()
                                .withProvider("link")
                                .withSetting("link.rails", "shm")
                                .withSetting("link.secret", "a secret of the conformance kit"))
                .betweenProcesses();
    }
}
