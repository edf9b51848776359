package io.weft.itests.nio;

import static io.weft.testing.Await.PATIENCE;

import io.weft.api.Hints;
import io.weft.api.Metric;
import io.weft.api.Weft;
import io.weft.nio.WeftSelectorProvider;
import io.weft.testing.Await;
import io.weft.testing.Deadline;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SelectionKey;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Opens channels for a test, and closes them after it. */
final class Channels implements AfterEachCallback {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    static final SelectorProvider JDK = SelectorProvider.provider();

    record Pair(SocketChannel client, SocketChannel accepted) {}

    private final ArrayDeque<AutoCloseable> opened = new ArrayDeque<>();

    /** A provider with counts of its own. The settings are keys and values. */
    static WeftSelectorProvider weft(String... settings) {
        Hints hints = Hints.any();
        for (int i = 0; i < settings.length; i += 2) {
            hints = hints.withSetting(settings[i], settings[i + 1]);
        }
        return WeftSelectorProvider.of(Weft.registry(), hints);
    }

    /** The counts that are not 0. */
    static Map<String, Long> counts(WeftSelectorProvider provider) {
        Map<String, Long> counts = new HashMap<>(provider.connections());
        counts.values().removeIf(count -> count == 0);
        return counts;
    }

    /** What this JVM's streams have received. */
    static long bytesOnWeft() {
        return Weft.registry().totals().getOrDefault("rstream:link", Map.of()).getOrDefault(Metric.RECEIVED_BYTES, 0L);
    }

    synchronized <T extends AutoCloseable> T keep(T handle) {
        opened.push(handle);
        return handle;
    }

    ServerSocketChannel listen(SelectorProvider provider) throws IOException {
        return listen(provider, LOOPBACK, 0);
    }

    ServerSocketChannel listen(SelectorProvider provider, InetAddress host, int port) throws IOException {
        return keep(provider.openServerSocketChannel()).bind(new InetSocketAddress(host, port));
    }

    Pair connect(SelectorProvider provider, ServerSocketChannel server) throws IOException {
        SocketChannel client = keep(provider.openSocketChannel());
        client.connect(server.getLocalAddress());
        return new Pair(client, keep(server.accept()));
    }

    static void write(SocketChannel blocking, byte[] bytes) throws IOException {
        blocking.socket().getOutputStream().write(bytes);
    }

    static byte[] read(SocketChannel blocking, int length) throws IOException {
        return blocking.socket().getInputStream().readNBytes(length);
    }

    /** Selects until the key is selected, and returns what it is ready for. */
    static int awaitReady(SelectionKey key) throws IOException {
        Deadline deadline = new Deadline("a ready key");
        do {
            key.selector().selectedKeys().clear();
            key.selector().select(PATIENCE.toMillis());
            deadline.check();
        } while (!key.selector().selectedKeys().contains(key));
        return key.readyOps();
    }

    /** Starts a thread, and returns it once it waits in the call: parked, or in the kernel. */
    static Thread blockIn(FutureTask<?> call) {
        Thread thread = new Thread(call);
        thread.start();
        Await.until(
                "the call waits",
                () -> call.isDone()
                        || thread.getState() == Thread.State.TIMED_WAITING
                        || Arrays.stream(thread.getStackTrace())
                                .limit(1)
                                .anyMatch(frame -> frame.isNativeMethod()
                                        && frame.getClassName().startsWith("sun.nio.ch")
                                        && frame.getMethodName().matches("wait|poll|accept|read0|write0")));
        return thread;
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }
}
