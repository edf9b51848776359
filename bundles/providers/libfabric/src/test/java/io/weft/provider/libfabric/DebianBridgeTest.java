package io.weft.provider.libfabric;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Endpoint;
import io.weft.api.ErrorCode;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class DebianBridgeTest extends BridgeBehaviour {
    @Override
    Builds build() {
        return Builds.DEBIAN;
    }

    @Test
    void aRefusedAccessThatShmNeverAnswersTimesOut() throws InterruptedException {
        Endpoint initiator = open(build().hints("shm").withSetting("peer.timeout", "200ms"));
        long peer = greet(initiator, open(build().hints("shm")));
        assertThat(initiator.read(ByteBuffer.allocate(8), 0, 8, peer, 0, 12_345, 2))
                .isTrue();
        assertThat(outcome(initiator).code()).isEqualTo(ErrorCode.TIMED_OUT);
    }
}
