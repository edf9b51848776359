package io.weft.link;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.CompletionError;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.Endpoint;
import io.weft.api.Event;
import io.weft.api.Hints;
import io.weft.api.Operation;
import io.weft.api.Route;
import io.weft.api.Weft;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.Predicate;

/** A link endpoint, with the waits that the tests need. */
final class Station implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final Hints HINTS = Hints.any().withSetting("link.secret", "a secret of link's own tests");

    private static final int LONGEST = 3 << 20;

    final Endpoint endpoint;
    private final Completions batch;
    private final ByteBuffer incoming = ByteBuffer.allocate(LONGEST);

    Station(Hints hints) {
        endpoint = Weft.registry().openEndpoint(hints);
        batch = endpoint.completions().newBatch(1);
    }

    long peer(Address address) {
        return endpoint.addresses().insert(address);
    }

    private static byte[] content(int number, int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(number).nextBytes(bytes);
        return bytes;
    }

    /** Only a failure makes a completion. */
    void send(long peer, int number, int size) {
        Operation send = new Operation().send(peer).buffer(ByteBuffer.wrap(content(number, size)), 0, size);
        assertThat(endpoint.post(send.tag(number).context(number).silent())).isTrue();
    }

    /** Receives the next message, whatever its tag, and returns its sender. */
    long expect(int number, int size) throws InterruptedException {
        assertThat(endpoint.receiveTagged(incoming, 0, LONGEST, Endpoint.ANY_PEER, 0, -1, 0))
                .isTrue();
        int count = endpoint.completions().poll(batch, PATIENCE);
        assertThat(count)
                .as(() -> "the receive ended in " + endpoint.completions().readError())
                .isEqualTo(1);
        assertThat(batch.tag(0)).isEqualTo(number);
        assertThat(Arrays.mismatch(Arrays.copyOf(incoming.array(), batch.length(0)), content(number, size)))
                .isEqualTo(-1);
        return batch.peer(0);
    }

    CompletionError expectError() throws InterruptedException {
        assertThat(endpoint.completions().poll(batch, PATIENCE)).isEqualTo(CompletionQueue.ERROR_AVAILABLE);
        return endpoint.completions().readError();
    }

    <T extends Event> T await(Class<T> type, Predicate<T> wanted) throws InterruptedException {
        while (true) {
            Event event = endpoint.events().poll(PATIENCE);
            assertThat(event)
                    .as("the next event, while waiting for a " + type.getSimpleName())
                    .isNotNull();
            if (type.isInstance(event) && wanted.test(type.cast(event))) {
                return type.cast(event);
            }
        }
    }

    Route awaitRail(String provider) throws InterruptedException {
        return await(
                        Event.RouteChanged.class,
                        change -> change.route() != null
                                && change.route().provider().equals(provider))
                .route();
    }

    @Override
    public void close() {
        endpoint.close();
    }
}
