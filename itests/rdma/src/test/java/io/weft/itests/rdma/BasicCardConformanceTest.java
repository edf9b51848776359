package io.weft.itests.rdma;

import io.weft.api.EndpointType;
import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Subject;
import org.junit.jupiter.api.Tag;

/** On the model's card that has no memory windows or shared receive queues. */
@Tag("full")
class BasicCardConformanceTest extends ConformanceKit {
    @Override
    protected Subject subject() {
        return Subject.of(
                        Weft::registry,
                        () -> Hints.any()
                                .withProvider("verbs")
                                .withType(EndpointType.RELIABLE_DATAGRAM)
                                .withSetting("verbs.device", "basic0"))
                .betweenProcesses();
    }
}
