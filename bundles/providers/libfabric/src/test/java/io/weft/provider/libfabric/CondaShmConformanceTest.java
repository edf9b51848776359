package io.weft.provider.libfabric;

import io.weft.kit.ConformanceKit;
import io.weft.kit.Deviation;
import io.weft.kit.Subject;

class CondaShmConformanceTest extends ConformanceKit {
    @Override
    protected Subject subject() {
        return Builds.CONDA
                .subject("shm")
                .deviating(Deviation.UNREPORTED_REFUSAL, Deviation.DELIVERY_BEFORE_MATCH, Deviation.ROOM_LOST_TO_DEATH);
    }
}
