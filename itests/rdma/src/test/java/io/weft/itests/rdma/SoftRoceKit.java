package io.weft.itests.rdma;

import io.weft.api.EndpointType;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Subject;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;

/** The kit as {@link SoftRoceTest} runs it in the guest. A second JVM is slow there, so it is only for the long run. */
class SoftRoceKit extends TwoStations {
    private static Subject on(EndpointType type) {
        Subject subject = Subjects.of("verbs", type);
        return Boolean.getBoolean("processes") ? subject.betweenProcesses() : subject;
    }

    /** The kit would pass if every access went in packets. */
    @Test
    void theDeviceWritesARegionByItself() {
        open(hints("verbs", EndpointType.RELIABLE_DATAGRAM));
        writeUntilTheCardDoes(right.expose(ByteBuffer.allocateDirect(8)));
    }

    @Nested
    class ReliableDatagram extends ConformanceKit {
        @Override
        protected Subject subject() {
            return on(EndpointType.RELIABLE_DATAGRAM);
        }
    }

    @Nested
    class Connected extends ConformanceKit {
        @Override
        protected Subject subject() {
            return on(EndpointType.CONNECTED);
        }
    }

    @Nested
    class Datagram extends ConformanceKit {
        @Override
        protected Subject subject() {
            return on(EndpointType.DATAGRAM);
        }
    }
}
