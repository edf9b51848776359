package io.weft.itests.rdma;

import static io.weft.testing.Await.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Completions;
import io.weft.api.Endpoint;
import io.weft.api.EndpointType;
import io.weft.api.Operation;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** mlx5 past the ends of the card's counters: 16 bits for the rings of work, and 24 for completions. */
@Timeout(600)
class CounterWrapTest extends TwoStations {
    private static final int WINDOW = 4096;
    private static final int BATCH = 256;

    @Test
    void messagesKeepTheirOrderPastEveryWrapAndASleeperStillWakes() throws InterruptedException {
        long count = (1 << 24) + 2 * WINDOW;
        open(hints("mlx5", EndpointType.CONNECTED)
                .withSetting("mlx5.queue.depth", "" + WINDOW)
                .withSetting("send.queue", "" + WINDOW));
        ByteBuffer from = left.allocate(WINDOW * Long.BYTES);
        ByteBuffer to = right.allocate(WINDOW * Long.BYTES);
        Operation[] batch = Stream.generate(Operation::new).limit(BATCH).toArray(Operation[]::new);
        Completions done = left.endpoint.completions().newBatch(BATCH);
        long posted = 0;
        for (long received = 0; received < count; ) {
            for (; posted < count && posted - received <= WINDOW - BATCH; posted += BATCH) {
                for (int i = 0; i < BATCH; i++) {
                    int at = offsetOf(posted + i);
                    right.endpoint.receive(to, at, Long.BYTES, Endpoint.ANY_PEER, posted + i);
                    batch[i].send(left.peer)
                            .buffer(from.putLong(at, posted + i), at, Long.BYTES)
                            .silent();
                }
                assertThat(left.endpoint.post(batch, 0, BATCH)).isEqualTo(BATCH);
            }
            assertThat(left.endpoint.completions().poll(done)).as("errors").isZero();
            int arrived = right.endpoint.completions().poll(done, PATIENCE);
            assertThat(arrived).as("arrivals after message %d", received).isPositive();
            for (int i = 0; i < arrived; i++, received++) {
                if (done.context(i) != received || to.getLong(offsetOf(received)) != received) {
                    throw new AssertionError("message " + received + " is wrong");
                }
            }
        }

        right.receive(ByteBuffer.allocate(1));
        right.assertQuietFor(Duration.ofMillis(50));
        left.send(ByteBuffer.allocate(1));
        right.done();
    }

    private static int offsetOf(long message) {
        return (int) (message % WINDOW) * Long.BYTES;
    }
}
