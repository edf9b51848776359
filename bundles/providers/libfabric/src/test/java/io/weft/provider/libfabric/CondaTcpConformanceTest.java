package io.weft.provider.libfabric;

import io.weft.kit.ConformanceKit;
import io.weft.kit.Subject;

class CondaTcpConformanceTest extends ConformanceKit {
    @Override
    protected Subject subject() {
        return Builds.CONDA.tcp();
    }
}
