package io.weft.itests.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.EndpointType;
import io.weft.api.Hints;
import io.weft.testing.Bytes;
import io.weft.testing.Station;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class RawUdpTest {
    @Test
    void againstLinuxAtTheFarEndOfACable() throws Exception {
        Suite.runInNamespace(RawUdpChecks.class, "true");
    }

    @Test
    void theKernelServesWithoutACard() throws IOException {
        Hints hints = Hints.any()
                .withProvider("mlx5:udp")
                .withType(EndpointType.DATAGRAM)
                .withSetting("ibverbs.library", "libmissing.so");
        try (var near = new Station(hints);
                var far = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            far.send(new DatagramPacket(
                    Bytes.pattern(100), 100, near.endpoint.address().toSocketAddress()));
            ByteBuffer into = ByteBuffer.allocate(100);
            near.succeeds(near.receive(into));
            assertThat(into.array()).isEqualTo(Bytes.pattern(100));
        }
    }
}
