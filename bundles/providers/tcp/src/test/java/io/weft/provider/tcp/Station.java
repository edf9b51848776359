package io.weft.provider.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.Endpoint;
import io.weft.api.Event;
import io.weft.api.Failure;
import io.weft.api.Hints;
import io.weft.api.Operation;
import io.weft.api.ReceiveContext;
import io.weft.api.Weft;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Random;

/** A reliable-datagram endpoint of the provider under test, with waits that fail rather than hang. */
final class Station implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final long ANY = ReceiveContext.ANY_PEER;

    record Done(long context, int length, long tag, long data, long peer) {}

    final Endpoint endpoint;
    private final Completions batch;

    Station(String... settings) {
        this(hints(settings));
    }

    Station(Hints hints) {
        endpoint = Weft.registry().openEndpoint(hints);
        batch = endpoint.completions().newBatch(1);
    }

    static Hints hints(String... settings) {
        Hints hints = Hints.any().withProvider("tcp");
        for (int i = 0; i < settings.length; i += 2) {
            hints = hints.withSetting(settings[i], settings[i + 1]);
        }
        return hints;
    }

    static byte[] pattern(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    long peer(Address address) {
        return endpoint.addresses().insert(address);
    }

    void send(long peer, byte[] bytes) {
        assertThat(endpoint.send(ByteBuffer.wrap(bytes), 0, bytes.length, peer, 0))
                .isTrue();
    }

    void post(Operation operation) {
        assertThat(endpoint.post(operation)).isTrue();
    }

    /** Posts an untagged receive, and returns its memory. */
    byte[] expect(int length) {
        byte[] bytes = new byte[length];
        assertThat(endpoint.receive(ByteBuffer.wrap(bytes), 0, length, ANY, 0)).isTrue();
        return bytes;
    }

    byte[] receive(int length) throws InterruptedException {
        byte[] bytes = expect(length);
        assertThat(done().length()).isEqualTo(length);
        return bytes;
    }

    Done done() throws InterruptedException {
        assertThat(endpoint.completions().poll(batch, PATIENCE))
                .withFailMessage(() -> "no success: " + endpoint.completions().readError())
                .isOne();
        return new Done(batch.context(0), batch.length(0), batch.tag(0), batch.data(0), batch.peer(0));
    }

    Failure failed() throws InterruptedException {
        assertThat(endpoint.completions().poll(batch, PATIENCE)).isEqualTo(CompletionQueue.ERROR_AVAILABLE);
        return endpoint.completions().readError().failure();
    }

    void assertQuietFor(Duration time) throws InterruptedException {
        assertThat(endpoint.completions().poll(batch, time)).isZero();
    }

    <T extends Event> T event(Class<T> type) throws InterruptedException {
        while (true) {
            Event event = endpoint.events().poll(PATIENCE);
            assertThat(event).isNotNull();
            if (type.isInstance(event)) {
                return type.cast(event);
            }
        }
    }

    long counter(String name) {
        return endpoint.peers().get(0).counters().get(name);
    }

    @Override
    public void close() {
        endpoint.close();
    }
}
