package io.weft.link;

import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Subject;

class LinkOnTcpConformanceTest extends ConformanceKit {
    @Override
    protected Subject subject() {
        return Subject.of(
                        Weft::registry,
                        () -> Hints.any()
                                .withProvider("link")
                                .withSetting("link.rails", "tcp")
                                .withSetting("link.secret", "a secret of the conformance kit"))
                .betweenProcesses();
    }
}
