package io.weft.itests.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Endpoint;
import io.weft.api.EndpointType;
import io.weft.api.Hints;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** verbs on the model's iWARP card, whose address needs a network namespace. */
@Timeout(300)
class IwarpTest {
    @Test
    void inANamespaceThatHasItsAddress() throws Exception {
        Suite.runInNamespace(Inside.class, "ip address add 198.51.100.1/32 dev lo");
    }

    static class Inside extends TwoStations {
        private static Hints hints(EndpointType type) {
            return hints("verbs", type).withDevice("iwarp0");
        }

        @ParameterizedTest
        @EnumSource(names = {"RELIABLE_DATAGRAM", "CONNECTED"})
        void theLastMessagesBeforeACloseArrive(EndpointType type) {
            open(hints(type));
            moveOneByte();
            ByteBuffer target = ByteBuffer.allocate(8);
            right.receive(target);
            left.succeeds(left.send(ByteBuffer.allocate(8).putLong(0, 7)));
            left.endpoint.close();
            right.done();
            assertThat(target.getLong(0)).isEqualTo(7);
        }

        @Test
        void everyReceiveThatWasAcceptedIsOnTheCard() {
            Hints small = hints(EndpointType.CONNECTED)
                    .withSetting("verbs.queue.depth", "8")
                    .withSetting("verbs.staging.limit", "1");
            open(small);
            int accepted = 0;
            while (accepted < 100 && right.endpoint.receive(ByteBuffer.allocate(8), 0, 8, Endpoint.ANY_PEER, 0)) {
                accepted++;
            }
            assertThat(accepted).isEqualTo(8);
            for (int i = 0; i < accepted; i++) {
                left.send(ByteBuffer.allocate(8));
            }
            right.done(accepted);
        }

        @Test
        void anIdleConnectionOutlivesItsProbes() {
            open(hints(EndpointType.CONNECTED).withSetting("peer.timeout", "30ms"));
            left.assertQuietFor(Duration.ofMillis(200));
            moveOneByte();
        }

        @Test
        void aLargeMessageIsCopied() {
            open(hints(EndpointType.RELIABLE_DATAGRAM));
            move(left.allocate(4 << 20), right.allocate(4 << 20));
            assertThat(right.counter("verbs.read.messages")).isZero();
        }
    }
}
