package io.weft.tools.interop;

import io.weft.api.Address;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.Event;
import io.weft.api.FabricRegistry;
import io.weft.api.Handle;
import io.weft.api.Hints;
import io.weft.api.Operation;
import io.weft.api.PassiveEndpoint;
import io.weft.api.ReceiveContext;
import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.Text;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One endpoint's talk with one peer, a step at a time, and all that was opened for it. Not thread-safe. */
final class Dialogue implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    private static final int SPINS_BEFORE_SLEEP = 2000;

    final Domain domain;
    final Operation op = new Operation();

    private final ArrayDeque<Handle> opened = new ArrayDeque<>();
    private final CompletionQueue sends;
    private final CompletionQueue receives;
    private final Completions batch;
    private @Nullable Endpoint endpoint;
    private long peer = ReceiveContext.ANY_PEER;

    Dialogue(FabricRegistry registry, Hints hints) {
        domain = own(registry.openDomain(hints));
        sends = own(domain.openCompletionQueue());
        receives = own(domain.openCompletionQueue());
        batch = sends.newBatch(1);
    }

    private <T extends Handle> T own(T handle) {
        opened.push(handle);
        return handle;
    }

    private Address address(InetSocketAddress socket) {
        return Address.of(domain.info().scheme(), socket);
    }

    private EndpointOptions options() {
        return EndpointOptions.defaults().withCompletions(sends).withReceiveCompletions(receives);
    }

    Endpoint endpoint() {
        return Objects.requireNonNull(endpoint);
    }

    /** Opens a connectionless endpoint, and returns its address. */
    Address open(InetSocketAddress local) {
        endpoint = own(domain.openEndpoint(options().withLocal(address(local))));
        return endpoint.address();
    }

    void meet(InetSocketAddress other) {
        peer = endpoint().addresses().insert(address(other));
    }

    PassiveEndpoint listen(InetSocketAddress local) {
        return own(domain.listen(EndpointOptions.defaults().withLocal(address(local))));
    }

    void accept(PassiveEndpoint listener) throws InterruptedException {
        if (!(listener.events().poll(PATIENCE) instanceof Event.ConnectionRequested requested)) {
            throw new CommandFailure("the client did not connect: give both sides the same -e");
        }
        endpoint = own(requested.request().accept(new byte[0], options()));
    }

    void connect(InetSocketAddress server) {
        endpoint = own(domain.connect(address(server), new byte[0], options()));
    }

    /** Starts to describe a message to the peer. */
    Operation sending(ByteBuffer buffer, int length) {
        return op.send(peer).buffer(buffer, 0, length);
    }

    /** Starts to describe a receive into a whole buffer. */
    Operation receiving(ByteBuffer buffer) {
        return op.receive(ReceiveContext.ANY_PEER).buffer(buffer, 0, buffer.capacity());
    }

    void post(Operation operation) {
        if (!endpoint().post(operation)) {
            throw new CommandFailure("the endpoint has no room for one more operation");
        }
    }

    /** Posts a send, and waits for its completion. */
    void send(Operation message) throws InterruptedException {
        post(message);
        await(sends);
    }

    /** Waits for the next receive, which is then at index 0. */
    Completions received() throws InterruptedException {
        return await(receives);
    }

    CompletionQueue receives() {
        return receives;
    }

    private Completions await(CompletionQueue queue) throws InterruptedException {
        int count = 0;
        for (int i = 0; i < SPINS_BEFORE_SLEEP && count == 0; i++) {
            count = queue.poll(batch);
        }
        if (count == 0) {
            count = queue.poll(batch, PATIENCE);
        }
        if (count == 0) {
            throw new CommandFailure("the peer did not answer for " + PATIENCE.toSeconds() + " s");
        }
        if (count == CompletionQueue.ERROR_AVAILABLE) {
            throw new CommandFailure(Text.printable(
                    Objects.requireNonNull(queue.readError()).failure().message()));
        }
        return batch;
    }

    @Override
    public void close() {
        opened.forEach(Handle::close);
    }
}
