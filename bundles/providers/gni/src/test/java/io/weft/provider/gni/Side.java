package io.weft.provider.gni;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Access;
import io.weft.api.CompletionError;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.Handle;
import io.weft.api.Hints;
import io.weft.api.MemoryRegion;
import io.weft.api.Operation;
import io.weft.api.ReceiveContext;
import io.weft.api.Weft;
import io.weft.api.WeftException;
import io.weft.api.gni.GniDomainOps;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** One domain of gni, with the handles that a test opens on it, which close with it. */
final class Side implements AutoCloseable {
    static final Hints GNI = Hints.any().withProvider("gni").withType(EndpointType.RELIABLE_DATAGRAM);
    static final Hints SCALABLE = GNI.withSetting("gni.mr.mode", "scalable");
    static final Duration PATIENCE = Duration.ofSeconds(60);

    final Domain domain;
    final GniDomainOps ops;
    final Operation op = new Operation();
    Endpoint endpoint;
    long peer;

    private final ArrayDeque<Handle> owned = new ArrayDeque<>();
    private final Map<Long, Optional<CompletionError>> ended = new HashMap<>();
    private long lastContext;

    Side() {
        this(GNI);
    }

    Side(Hints hints) {
        domain = own(Weft.registry().openDomain(hints));
        ops = domain.extension(GniDomainOps.class);
    }

    <T extends Handle> T own(T handle) {
        owned.push(handle);
        return handle;
    }

    Endpoint open(EndpointOptions options) {
        endpoint = own(domain.openEndpoint(options));
        return endpoint;
    }

    /** Opens the endpoints that are missing, and tells each of the other. */
    void meet(Side other) {
        Stream.of(this, other)
                .filter(side -> side.endpoint == null)
                .forEach(side -> side.open(EndpointOptions.defaults()));
        peer = endpoint.addresses().insert(other.endpoint.address());
        other.peer = other.endpoint.addresses().insert(endpoint.address());
    }

    ByteBuffer allocate(int size) {
        return own(domain.allocate(size)).buffer().order(ByteOrder.LITTLE_ENDIAN);
    }

    ByteBuffer memory(String kind, int size) {
        return switch (kind) {
            case "heap" -> ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
            case "direct" -> ByteBuffer.allocateDirect(size).order(ByteOrder.LITTLE_ENDIAN);
            default -> allocate(size);
        };
    }

    static ByteBuffer filled(ByteBuffer buffer, long seed) {
        byte[] bytes = new byte[buffer.capacity()];
        new Random(seed).nextBytes(bytes);
        return buffer.put(0, bytes);
    }

    MemoryRegion expose(ByteBuffer buffer) {
        return own(domain.register(buffer, 0, buffer.capacity(), Access.values()));
    }

    long post(Operation operation) {
        assertThat(endpoint.post(operation.context(++lastContext))).isTrue();
        return lastContext;
    }

    long send(ByteBuffer buffer) {
        return post(op.send(peer).buffer(buffer, 0, buffer.capacity()));
    }

    long receive(ByteBuffer buffer) {
        return post(op.receive(ReceiveContext.ANY_PEER).buffer(buffer, 0, buffer.capacity()));
    }

    long write(ByteBuffer from, MemoryRegion region, int offset) {
        return post(op.write(peer)
                .buffer(from, 0, from.capacity())
                .remote(region.address() + offset, from.capacity(), region.key()));
    }

    long read(ByteBuffer into, MemoryRegion region, int offset) {
        return post(op.read(peer)
                .buffer(into, 0, into.capacity())
                .remote(region.address() + offset, into.capacity(), region.key()));
    }

    /** Sends a message, and checks that it fills the other side's buffer. */
    void pass(ByteBuffer message, Side other, ByteBuffer into) {
        long receive = other.receive(into);
        succeeds(send(message));
        other.succeeds(receive);
        assertThat(into).isEqualTo(message);
    }

    void ping(Side other) {
        pass(filled(ByteBuffer.allocate(8), lastContext), other, ByteBuffer.allocate(8));
    }

    void succeeds(long context) {
        assertThat(outcome(context)).isEmpty();
    }

    void fails(long context, ErrorCode code) {
        assertThat(outcome(context).map(CompletionError::code)).contains(code);
    }

    Optional<CompletionError> outcome(long context) {
        CompletionQueue queue = endpoint.completions();
        Completions batch = queue.newBatch(1);
        while (!ended.containsKey(context)) {
            int count = uninterrupted(() -> queue.poll(batch, PATIENCE));
            assertThat(count).as("completions in time").isNotZero();
            CompletionError error = count < 0 ? queue.readError() : null;
            ended.put(error == null ? batch.context(0) : error.context(), Optional.ofNullable(error));
        }
        return ended.remove(context);
    }

    <T extends Event> T event(Class<T> type) {
        while (true) {
            Event event = uninterrupted(() -> endpoint.events().poll(PATIENCE));
            assertThat(event).as("an event in time").isNotNull();
            if (type.isInstance(event)) {
                return type.cast(event);
            }
        }
    }

    long counter(String name) {
        return endpoint.peers().stream()
                .mapToLong(status -> status.counters().getOrDefault("gni." + name, 0L))
                .sum();
    }

    private interface Wait<T> {
        T call() throws InterruptedException;
    }

    private static <T> T uninterrupted(Wait<T> wait) {
        try {
            return wait.call();
        } catch (InterruptedException interrupt) {
            throw new AssertionError(interrupt);
        }
    }

    static void eventually(BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(PATIENCE);
            LockSupport.parkNanos(1_000_000);
        }
    }

    static void assertRefused(ErrorCode code, String naming, Runnable action) {
        assertThatThrownBy(action::run)
                .hasMessageContaining(naming)
                .isInstanceOfSatisfying(
                        WeftException.class,
                        refusal -> assertThat(refusal.code()).isEqualTo(code));
    }

    @Override
    public void close() {
        owned.forEach(Handle::close);
    }
}
