package io.weft.provider.udp;

import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Subject;

class UdpConformanceTest extends ConformanceKit {
    @Override
    protected Subject subject() {
        return Subject.of(Weft::registry, () -> Hints.any().withProvider("udp")).betweenProcesses();
    }
}
