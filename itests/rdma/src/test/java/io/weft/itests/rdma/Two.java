package io.weft.itests.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.CompletionError;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.EndpointType;
import io.weft.api.Event;
import io.weft.api.EventQueue;
import io.weft.api.Handle;
import io.weft.api.Hints;
import io.weft.api.Weft;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;

/** Two endpoints of one provider in this process, each on its own domain, which know each other. */
final class Two implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    /** One of the two. */
    final class Side {
        final Domain domain = own(Weft.registry().openDomain(hints));
        final CompletionQueue queue = own(domain.openCompletionQueue());
        final EventQueue events = own(domain.openEventQueue());
        final Completions batch = queue.newBatch(256);
        final EndpointOptions options =
                EndpointOptions.defaults().withCompletions(queue).withEvents(events);
        Endpoint endpoint;
        long peer;

        ByteBuffer allocate(int size) {
            return own(domain.allocate(size)).buffer();
        }

        void send(ByteBuffer message) {
            assertThat(endpoint.send(message, 0, message.capacity(), peer, 0)).isTrue();
        }

        void receive(ByteBuffer target) {
            assertThat(endpoint.receive(target, 0, target.capacity(), Endpoint.ANY_PEER, 0))
                    .isTrue();
        }

        /** Sleeps until so many operations have succeeded. */
        void await(int count) throws InterruptedException {
            for (int done = 0; done < count; ) {
                int more = queue.poll(batch, PATIENCE);
                assertThat(more)
                        .withFailMessage(() -> "got " + queue.readError())
                        .isPositive();
                done += more;
            }
        }

        CompletionError awaitError() throws InterruptedException {
            assertThat(queue.poll(batch, PATIENCE)).isEqualTo(CompletionQueue.ERROR_AVAILABLE);
            return queue.readError();
        }

        <T extends Event> T event(Class<T> type) throws InterruptedException {
            while (true) {
                Event event = events.poll(PATIENCE);
                assertThat(event).as("the event " + type.getSimpleName()).isNotNull();
                if (type.isInstance(event)) {
                    return type.cast(event);
                }
            }
        }

        long counter(String name) {
            return endpoint.peers().stream()
                    .mapToLong(status -> status.counters().get(name))
                    .sum();
        }
    }

    final Side left;
    final Side right;

    private final ArrayDeque<Handle> owned = new ArrayDeque<>();
    private final Hints hints;

    Two(String provider, EndpointType type) throws InterruptedException {
        this(Hints.any().withProvider(provider).withType(type));
    }

    Two(Hints hints) throws InterruptedException {
        this.hints = hints;
        left = new Side();
        right = new Side();
        if (hints.type() == EndpointType.CONNECTED) {
            Address listener = own(right.domain.listen(right.options)).address();
            left.endpoint = own(left.domain.connect(listener, new byte[0], left.options));
            right.endpoint =
                    own(right.event(Event.ConnectionRequested.class).request().accept(new byte[0], right.options));
            left.event(Event.Connected.class);
            right.event(Event.Connected.class);
            left.peer = left.endpoint.connectedPeer();
            right.peer = right.endpoint.connectedPeer();
        } else {
            left.endpoint = own(left.domain.openEndpoint(left.options));
            right.endpoint = own(right.domain.openEndpoint(right.options));
            left.peer = left.endpoint.addresses().insert(right.endpoint.address());
            right.peer = right.endpoint.addresses().insert(left.endpoint.address());
        }
    }

    <T extends Handle> T own(T handle) {
        owned.push(handle);
        return handle;
    }

    /** Moves a message of new bytes from left to right, and checks it. */
    void move(ByteBuffer from, ByteBuffer to) throws InterruptedException {
        byte[] bytes = new byte[from.capacity()];
        Arrays.fill(bytes, (byte) (from.get(0) + 1));
        right.receive(to);
        left.send(from.put(0, bytes));
        left.await(1);
        right.await(1);
        assertThat(to.mismatch(from)).isEqualTo(-1);
    }

    void moveOneByte() throws InterruptedException {
        move(ByteBuffer.allocate(1), ByteBuffer.allocate(1));
    }

    @Override
    public void close() {
        owned.forEach(Handle::close);
    }
}
