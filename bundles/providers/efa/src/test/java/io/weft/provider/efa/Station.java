package io.weft.provider.efa;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.CompletionLevel;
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
import java.util.Objects;

/** An endpoint on udp with one peer. */
final class Station implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final Hints ON_UDP =
            Hints.any().withProvider("efa").withSetting("efa.backend", "udp").withSetting("efa.shm", "false");

    final Endpoint endpoint;
    final Completions batch;
    long peer;

    Station(Hints hints) {
        endpoint = Weft.registry().openEndpoint(hints);
        batch = endpoint.completions().newBatch(1);
    }

    Station meet(Address address) {
        peer = endpoint.addresses().insert(address);
        return this;
    }

    void send(int value) {
        Operation send =
                new Operation().send(peer).buffer(ByteBuffer.allocate(4).putInt(0, value), 0, 4);
        assertThat(endpoint.post(send.completeAt(CompletionLevel.TRANSMIT))).isTrue();
    }

    int receive() throws InterruptedException {
        ByteBuffer memory = ByteBuffer.allocate(4);
        assertThat(endpoint.receive(memory, 0, 4, ReceiveContext.ANY_PEER, 0)).isTrue();
        done();
        return memory.getInt(0);
    }

    void reaches(Station other, int value) throws InterruptedException {
        send(value);
        assertThat(other.receive()).isEqualTo(value);
        done();
    }

    void done() throws InterruptedException {
        assertThat(endpoint.completions().poll(batch, PATIENCE))
                .withFailMessage(() -> "no success: " + endpoint.completions().readError())
                .isOne();
    }

    Failure failed() throws InterruptedException {
        assertThat(endpoint.completions().poll(batch, PATIENCE)).isEqualTo(CompletionQueue.ERROR_AVAILABLE);
        return endpoint.completions().readError().failure();
    }

    Event.PeerDown peerDown() throws InterruptedException {
        while (true) {
            if (Objects.requireNonNull(endpoint.events().poll(PATIENCE)) instanceof Event.PeerDown down) {
                return down;
            }
        }
    }

    long counter(String name) {
        return endpoint.peers().stream()
                .mapToLong(status -> status.counters().getOrDefault(name, 0L))
                .sum();
    }

    @Override
    public void close() {
        endpoint.close();
    }
}
