package io.weft.itests.nio;

import static io.weft.itests.nio.Channels.JDK;
import static io.weft.itests.nio.Channels.counts;
import static io.weft.itests.nio.Channels.weft;
import static io.weft.itests.nio.Channels.write;
import static io.weft.testing.Await.PATIENCE;
import static io.weft.testing.Bytes.pattern;
import static io.weft.testing.Unchecked.inThread;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import io.weft.api.FabricRegistry;
import io.weft.api.Hints;
import io.weft.api.Metric;
import io.weft.api.Weft;
import io.weft.nio.WeftSelectorProvider;
import io.weft.testing.Await;
import io.weft.testing.Bytes;
import io.weft.testing.Deadline;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Seeded operations on a selector and its channels, and races with them, look the same as on the JDK's. */
@Timeout(240)
class SelectorLikeKernelTest {
    private static final int ENDS = 6;
    private static final int STEPS = 300;

    @RegisterExtension
    final Channels channels = new Channels();

    /** A selected channel, its peer, and what the script knows of them. */
    private final class End {
        final SocketChannel own;
        final SocketChannel peer;
        SelectionKey key;
        int unread;
        boolean peerEnded;

        End(Selector selector, ServerSocketChannel server, boolean isClient) throws IOException {
            Channels.Pair pair = channels.connect(server.provider(), server);
            own = isClient ? pair.client() : pair.accepted();
            peer = isClient ? pair.accepted() : pair.client();
            peer.setOption(StandardSocketOptions.TCP_NODELAY, true);
            key = own.configureBlocking(false).register(selector, OP_READ);
        }

        int expected() {
            return key.interestOps() & (OP_WRITE | (unread > 0 || peerEnded ? OP_READ : 0));
        }
    }

    private final class Run {
        final List<String> transcript = new ArrayList<>();
        final End[] ends = new End[ENDS];
        final Random random;
        final Selector selector;
        final ServerSocketChannel server;

        Run(SelectorProvider provider, long seed) throws Exception {
            random = new Random(seed);
            selector = channels.keep(provider.openSelector());
            server = channels.listen(provider);
            for (int i = 0; i < ENDS; i++) {
                ends[i] = new End(selector, server, i % 2 == 0);
            }
            for (int step = 0; step < STEPS; step++) {
                act(random.nextInt(ENDS));
                observe();
            }
        }

        void act(int index) throws Exception {
            End end = ends[index];
            switch (random.nextInt(10)) {
                case 0, 1, 2 -> {
                    int length = end.peerEnded || end.unread > 20_000 ? 0 : 1 + random.nextInt(10_000);
                    if (length > 0) {
                        write(end.peer, pattern(length));
                    }
                    end.unread += length;
                }
                case 3, 4 -> readSome(end);
                case 5, 6 ->
                    end.key.interestOps(random.nextInt(4) == 0 ? OP_WRITE | random.nextInt(2) : random.nextInt(2));
                case 7 -> {
                    end.peer.shutdownOutput();
                    end.peerEnded = true;
                }
                case 8 -> {
                    race(end.key::cancel);
                    transcript.add("cancelled: " + end.own.isRegistered() + " "
                            + selector.keys().size());
                    end.key = end.own.register(selector, OP_READ);
                }
                default -> {
                    // The kernel resets a connection that is closed with unread bytes.
                    while (end.unread > 0) {
                        readSome(end);
                    }
                    race(end.own::close);
                    transcript.add("closed: " + selector.keys().size() + " " + end.peer.read(ByteBuffer.allocate(1)));
                    end.peer.close();
                    ends[index] = new End(selector, server, random.nextBoolean());
                }
            }
        }

        void readSome(End end) throws IOException {
            ByteBuffer bytes = ByteBuffer.allocate(Math.min(end.unread, 1 + random.nextInt(15_000)));
            Await.until("the bytes arrive", () -> end.own.read(bytes) >= 0 && !bytes.hasRemaining());
            end.unread -= bytes.capacity();
            transcript.add("read " + bytes.flip().hashCode());
        }

        /** Another thread acts and wakes the selector, before, during or after the start of a selection that nothing else ends. */
        void race(Executable action) throws Exception {
            List<Integer> interests =
                    Stream.of(ends).map(end -> end.key.interestOps()).toList();
            Stream.of(ends).forEach(end -> end.key.interestOps(end.unread == 0 && !end.peerEnded ? OP_READ : 0));
            long delayNanos = random.nextInt(200_000);
            CyclicBarrier start = new CyclicBarrier(2);
            Future<?> other = inThread(() -> {
                start.await();
                for (long from = System.nanoTime(); System.nanoTime() - from < delayNanos; ) {
                    Thread.onSpinWait();
                }
                assertDoesNotThrow(action);
                return selector.wakeup();
            });
            start.await();
            Deadline lostWakeUp = new Deadline("the wake-up");
            transcript.add("woken with " + selector.select(PATIENCE.toMillis() + 1));
            lostWakeUp.check();
            other.get();
            selector.selectNow();
            for (int i = 0; i < ENDS; i++) {
                if (ends[i].key.isValid()) {
                    ends[i].key.interestOps(interests.get(i));
                }
            }
        }

        /** Waits for all that must become ready, and records all that is. */
        void observe() throws IOException {
            Deadline deadline = new Deadline("the ready keys");
            boolean any = Stream.of(ends).anyMatch(end -> end.expected() != 0);
            Map<Integer, Integer> ready = new TreeMap<>();
            int count;
            do {
                deadline.check();
                selector.selectedKeys().clear();
                count = any ? selector.select(PATIENCE.toMillis()) : selector.selectNow();
                IntStream.range(0, ENDS)
                        .forEach(i -> ready.put(
                                i, selector.selectedKeys().contains(ends[i].key) ? ends[i].key.readyOps() : 0));
            } while (IntStream.range(0, ENDS).anyMatch(i -> (ends[i].expected() & ~ready.get(i)) != 0));
            transcript.add(count + " ready " + ready + ", then " + selector.selectNow());
        }
    }

    private void compare(int rounds) throws Exception {
        Random seeds = Bytes.seeded();
        WeftSelectorProvider weft = weft();
        for (int round = 0; round < rounds; round++) {
            long seed = seeds.nextLong();
            List<String> seen = new Run(weft, seed).transcript;
            List<String> expected = new Run(JDK, seed).transcript;
            for (int line = 0; line < expected.size(); line++) {
                assertThat(seen.get(line))
                        .as("after %s", expected.subList(Math.max(0, line - 3), line))
                        .isEqualTo(expected.get(line));
            }
            channels.afterEach(null);
        }
        assertThat(counts(weft)).containsOnlyKeys("weft");
    }

    @Test
    void aSelectorReportsWhatTheJdksDoes() throws Exception {
        compare(3);
    }

    @Tag("full")
    @Test
    void aSelectorReportsWhatTheJdksDoesForManySeeds() throws Exception {
        compare(60);
    }

    @Test
    void acceptedChannelsMoveToTheirSelectorsSoEventLoopsShareNoSession() throws Exception {
        WeftSelectorProvider weft = weft();
        ServerSocketChannel server = channels.listen(weft);
        for (int loop = 0; loop < 3; loop++) {
            Channels.Pair pair = channels.connect(weft, server);
            write(pair.client(), pattern(12_345));
            Channels.awaitReady(
                    pair.accepted().configureBlocking(false).register(channels.keep(weft.openSelector()), OP_READ));
        }
        Await.until(
                "each client is alone in its session",
                () -> Weft.registry().peers().stream()
                        .filter(peer -> Metric.SENT_BYTES.of(peer) == 12_345)
                        .map(peer -> peer.counters().get("rstream.session.streams"))
                        .toList(),
                List.of(1L, 1L, 1L)::equals);
    }

    @Test
    void channelsOfTwoRegistriesShareASelector() throws Exception {
        // In OSGi each bundle has a registry of its own.
        var another = (FabricRegistry) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {FabricRegistry.class},
                (self, method, arguments) -> method.invoke(Weft.registry(), arguments));
        Selector selector = channels.keep(weft().openSelector());
        List<Channels.Pair> pairs = new ArrayList<>();
        for (SelectorProvider provider : List.of(weft(), WeftSelectorProvider.of(another, Hints.any()))) {
            Channels.Pair pair = channels.connect(provider, channels.listen(provider));
            pair.client().configureBlocking(false).register(selector, OP_READ);
            selector.selectNow();
            pairs.add(pair);
        }

        for (Channels.Pair pair : pairs) {
            write(pair.accepted(), pattern(1));
            assertThat(Channels.awaitReady(pair.client().keyFor(selector))).isEqualTo(OP_READ);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void closingASelectorAmidSelectionsAndRegistrationsEndsThemAndEveryKey(boolean onWeft) throws Exception {
        SelectorProvider provider = onWeft ? weft() : JDK;
        ServerSocketChannel server = channels.listen(provider);
        for (int round = 0; round < 50; round++) {
            Selector selector = provider.openSelector();
            Channels.Pair pair = channels.connect(provider, server);
            SelectionKey key = pair.client().configureBlocking(false).register(selector, OP_READ);
            Future<?> selecting = inThread(() -> {
                while (true) {
                    selector.select();
                }
            });
            Future<?> registering = inThread(() -> {
                try {
                    return pair.accepted().configureBlocking(false).register(selector, OP_READ);
                } catch (ClosedSelectorException | CancelledKeyException late) {
                    return null;
                }
            });
            selector.close();
            registering.get();
            assertThatThrownBy(selecting::get).hasCauseInstanceOf(ClosedSelectorException.class);
            assertThat(key.isValid()).isFalse();
            write((SocketChannel) pair.client().configureBlocking(true), pattern(5));
            ByteBuffer bytes = ByteBuffer.allocate(5);
            Await.until(
                    "the channel outlives its selector",
                    () -> pair.accepted().read(bytes) >= 0 && !bytes.hasRemaining());
        }
    }
}
