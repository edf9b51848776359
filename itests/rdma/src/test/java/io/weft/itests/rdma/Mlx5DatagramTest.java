package io.weft.itests.rdma;

import io.weft.api.EndpointType;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Subject;

/** On the device model. */
class Mlx5DatagramTest extends ConformanceKit {
    @Override
    protected Subject subject() {
        return Subjects.of("mlx5", EndpointType.DATAGRAM).betweenProcesses();
    }
}
