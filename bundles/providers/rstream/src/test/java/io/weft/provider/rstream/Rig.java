package io.weft.provider.rstream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.ConnectionRequest;
import io.weft.api.Domain;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.Hints;
import io.weft.api.PassiveEndpoint;
import io.weft.api.Weft;
import io.weft.api.WeftException;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamListener;
import io.weft.api.stream.StreamOptions;
import io.weft.api.stream.Streams;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Opens streams for a test, closes what it opened, and fails the test if their memory is still mapped. */
final class Rig implements AfterEachCallback {
    static final Duration LIMIT = Duration.ofSeconds(60);
    static final String LOWERS = "io.weft.provider.rstream.Rig#lowers";
    static final byte[] NO_DATA = {};

    record Pair(StreamEndpoint caller, StreamEndpoint callee) {}

    private final ArrayDeque<AutoCloseable> opened = new ArrayDeque<>();

    static List<String> lowers() {
        return List.of("shm", "tcp", "link", "gni", "libfabric:tcp");
    }

    static Hints plainHints(String provider) {
        return Hints.any()
                .withProvider(provider)
                .withSetting("link.secret", "a secret of rstream's tests")
                .withSetting("connect.timeout", "60s")
                .withSetting("close.linger", "60s");
    }

    static Hints hints(String lower) {
        return plainHints("rstream:" + lower).withType(EndpointType.STREAM);
    }

    synchronized <T extends AutoCloseable> T keep(T handle) {
        opened.push(handle);
        return handle;
    }

    Domain domain(Hints hints) {
        return keep(Weft.registry().openDomain(hints));
    }

    Pair pair(String lower) throws InterruptedException {
        return pair(hints(lower), StreamOptions.defaults(), StreamOptions.defaults());
    }

    Pair pair(Hints hints, StreamOptions callers, StreamOptions callees) throws InterruptedException {
        StreamListener listener = keep(domain(hints).listenForStreams(callees, 1));
        StreamEndpoint caller = keep(domain(hints).connectStream(listener.address(), NO_DATA, callers));
        assertThat(caller.awaitConnected(LIMIT)).isTrue();
        return new Pair(caller, accept(listener));
    }

    StreamEndpoint accept(StreamListener listener) throws InterruptedException {
        StreamEndpoint accepted;
        while ((accepted = listener.accept()) == null) {
            assertThat(listener.await(LIMIT)).isTrue();
        }
        return keep(accepted);
    }

    static ConnectionRequest nextRequest(PassiveEndpoint listener) throws InterruptedException {
        return ((Event.ConnectionRequested) listener.events().poll(LIMIT)).request();
    }

    /** Starts a thread, and returns once it sleeps in the call. */
    static <T> Future<T> blockedIn(Callable<T> call) {
        var task = new FutureTask<>(call);
        Thread thread = new Thread(task);
        thread.start();
        until(() -> thread.getState() == Thread.State.TIMED_WAITING || task.isDone());
        return task;
    }

    static void until(BooleanSupplier condition) {
        long deadline = System.nanoTime() + LIMIT.toNanos();
        while (!condition.getAsBoolean()) {
            assertThat(deadline - System.nanoTime()).as("time left").isPositive();
            LockSupport.parkNanos(200_000);
        }
    }

    static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    static void write(StreamEndpoint stream, byte[] bytes) throws IOException {
        Streams.newOutputStream(stream).write(bytes);
    }

    static byte[] read(StreamEndpoint stream, int length) throws IOException {
        return Streams.newInputStream(stream).readNBytes(length);
    }

    static void assertFails(ErrorCode code, ThrowingCallable call) {
        assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                        WeftException.class,
                        fault -> assertThat(fault.code()).as(fault.getMessage()).isEqualTo(code));
    }

    static List<String> sharedMappings() {
        try (var lines = Files.lines(Path.of("/proc/self/maps"))) {
            return lines.filter(line -> line.contains("memfd:weft-")).toList();
        } catch (IOException fault) {
            throw new UncheckedIOException(fault);
        }
    }

    void closeAll() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        closeAll();
        // Threads of RMI close their own sockets.
        until(() -> sharedMappings().isEmpty());
    }
}
