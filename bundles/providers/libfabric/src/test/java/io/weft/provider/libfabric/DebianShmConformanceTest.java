package io.weft.provider.libfabric;

import io.weft.kit.ConformanceKit;
import io.weft.kit.Deviation;
import io.weft.kit.Subject;

class DebianShmConformanceTest extends ConformanceKit {
    @Override
    protected Subject subject() {
        return Builds.DEBIAN
                .subject("shm")
                .deviating(
                        Deviation.SILENT_REFUSAL,
                        Deviation.NO_IGNORE_MASK,
                        Deviation.JAMMED_BY_DEATH,
                        Deviation.ROOM_LOST_TO_DEATH);
    }
}
