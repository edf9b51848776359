package io.weft.provider.rstream;

import static io.weft.testing.Await.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.ConnectionRequest;
import io.weft.api.Domain;
import io.weft.api.EndpointType;
import io.weft.api.Event;
import io.weft.api.Hints;
import io.weft.api.PassiveEndpoint;
import io.weft.api.Weft;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamListener;
import io.weft.api.stream.StreamOptions;
import io.weft.api.stream.Streams;
import io.weft.testing.Await;
import io.weft.testing.Station;
import io.weft.testing.ThisProcess;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Opens streams for a test, closes what it opened, and fails the test if their memory is still mapped. */
final class Opener implements AfterEachCallback {

    static final String LOWERS = "io.weft.provider.rstream.Opener#lowers";
    static final String RING_LOWERS = "io.weft.provider.rstream.Opener#ringLowers";
    static final byte[] NO_DATA = {};

    record Pair(StreamEndpoint caller, StreamEndpoint callee) {}

    private final ArrayDeque<AutoCloseable> opened = new ArrayDeque<>();

    static List<String> lowers() {
        return List.of("shm", "tcp", "link", "gni", "libfabric:tcp");
    }

    static Stream<String> ringLowers() {
        return lowers().stream().filter(lower -> !lower.equals("link"));
    }

    static Hints plainHints(String provider) {
        return Hints.any()
                .withProvider(provider)
                .withSetting("link.secret", "a secret of rstream's tests")
                .withSetting("connect.timeout", "60s")
                .withSetting("rstream.session.idle", "20ms")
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

    StreamListener listen(Hints hints, StreamOptions options, int backlog) {
        return keep(domain(hints).listenForStreams(options, backlog));
    }

    StreamEndpoint connect(Domain from, Address listener, StreamOptions options) {
        return keep(from.connectStream(listener, NO_DATA, options));
    }

    /** From a domain of its own. */
    StreamEndpoint connect(String lower, Address listener, StreamOptions options) {
        return connect(domain(hints(lower)), listener, options);
    }

    /** A plain connected endpoint, which a test speaks through by hand. */
    Station puppet(String lower) {
        return keep(new Station(Weft.registry().openDomain(plainHints(lower).withType(EndpointType.CONNECTED))));
    }

    Pair pair(String lower) throws InterruptedException {
        return pair(hints(lower), StreamOptions.defaults(), StreamOptions.defaults());
    }

    Pair pair(Hints hints, StreamOptions callers, StreamOptions callees) throws InterruptedException {
        StreamListener listener = listen(hints, callees, 1);
        StreamEndpoint caller = connect(domain(hints), listener.address(), callers);
        assertThat(caller.awaitConnected(PATIENCE)).isTrue();
        return new Pair(caller, accept(listener));
    }

    StreamEndpoint accept(StreamListener listener) throws InterruptedException {
        StreamEndpoint accepted;
        while ((accepted = listener.accept()) == null) {
            assertThat(listener.await(PATIENCE)).isTrue();
        }
        return keep(accepted);
    }

    static ConnectionRequest nextRequest(PassiveEndpoint listener) throws InterruptedException {
        return ((Event.ConnectionRequested) listener.events().poll(PATIENCE)).request();
    }

    /** Starts a thread, and returns once it sleeps in the call. */
    static <T> Future<T> blockedIn(Callable<T> call) {
        var task = new FutureTask<>(call);
        Thread thread = new Thread(task);
        thread.start();
        Await.until("the call sleeps", () -> thread.getState() == Thread.State.TIMED_WAITING || task.isDone());
        return task;
    }

    static void write(StreamEndpoint stream, byte[] bytes) throws IOException {
        Streams.newOutputStream(stream).write(bytes);
    }

    static byte[] read(StreamEndpoint stream, int length) throws IOException {
        return Streams.newInputStream(stream).readNBytes(length);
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
        Await.until("nothing is mapped", () -> ThisProcess.mappingsOf("memfd:weft-"), List::isEmpty);
    }
}
