package io.weft.itests.container;

import static io.weft.testing.Unchecked.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Domain;
import io.weft.api.Hints;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamListener;
import io.weft.api.stream.StreamOptions;
import io.weft.api.stream.Streams;
import io.weft.testing.Await;
import java.io.InputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ServerSocketFactory;
import javax.net.SocketFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.osgi.framework.Bundle;

/** Streams and their socket services, while bundles come and go. */
class StreamsTest extends InFramework {
    private static final String RSTREAM = "io.weft.provider.rstream";

    private record Pair(Domain domain, StreamEndpoint writer, StreamEndpoint reader) implements AutoCloseable {
        static Pair on(String provider) throws Exception {
            return on(Hints.any().withProvider(provider));
        }

        static Pair on(Hints hints) throws Exception {
            Domain domain = Platform.registry().openDomain(hints);
            try (StreamListener listener = domain.listenForStreams(StreamOptions.defaults(), 1)) {
                StreamEndpoint writer = domain.connectStream(listener.address(), new byte[0], StreamOptions.defaults());
                return new Pair(domain, writer, Await.until("a stream arrives", listener::accept, Objects::nonNull));
            }
        }

        @Override
        public void close() {
            writer.close();
            reader.close();
            domain.close();
        }
    }

    private static byte[] block(int number) {
        Random random = new Random(number);
        byte[] bytes = new byte[1 + random.nextInt(number % 2 == 0 ? 200 : 300_000)];
        random.nextBytes(bytes);
        return bytes;
    }

    @Test
    void aStreamOnLinkLosesNothingWhileItsRailAndRstreamAreReplaced() throws Exception {
        platform.install(Platform.TCP);
        Bundle shm = platform.install(Platform.SHM).get(0);
        platform.install(RSTREAM);
        AtomicBoolean swapping = new AtomicBoolean(true);
        AtomicInteger checked = new AtomicInteger();
        try (Pair pair = Pair.on("rstream:link")) {
            var writing = inThread(() -> {
                int blocks = 0;
                while (swapping.get()) {
                    Streams.newOutputStream(pair.writer).write(block(blocks++));
                }
                pair.writer.shutdownOutput();
                return blocks;
            });
            var reading = inThread(() -> {
                InputStream input = Streams.newInputStream(pair.reader);
                while (true) {
                    byte[] expected = block(checked.get());
                    byte[] found = input.readNBytes(expected.length);
                    if (found.length == 0) {
                        return checked.get();
                    }
                    assertThat(Arrays.mismatch(found, expected)).isEqualTo(-1);
                    checked.incrementAndGet();
                }
            });

            for (int round = 0; round < 3; round++) {
                awaitTraffic(pair, "shm", checked, reading);
                shm.stop();
                awaitTraffic(pair, "tcp", checked, reading);
                shm.start();
                platform.update(Platform.release(RSTREAM)
                        .as("10" + round + ".0.0", folder)
                        .hostFirst());
            }
            awaitTraffic(pair, "shm", checked, reading);
            platform.awaitOldLoadersCollected();
            swapping.set(false);

            assertThat(reading.get()).isEqualTo(writing.get());
        }
    }

    private static void awaitTraffic(Pair pair, String rail, AtomicInteger checked, Future<?> reading)
            throws Exception {
        Await.until(
                "the stream is on " + rail,
                () -> pair.writer.status().route(),
                route -> route != null && route.provider().equals(rail));
        int before = checked.get();
        Await.until("blocks arrive", () -> reading.isDone() ? reading.get() : null, any -> checked.get() > before + 20);
    }

    @Test
    void theSocketServicesAndTheirSocketsOutliveRstream() throws Exception {
        platform.install(Platform.TCP);
        Bundle rstream = platform.install(RSTREAM).get(0);
        Bundle application = platform.application("sockets");
        SocketFactory sockets = Platform.service(application.getBundleContext(), SocketFactory.class);
        ServerSocket server = Platform.service(application.getBundleContext(), ServerSocketFactory.class)
                .createServerSocket(0);
        Socket old = sockets.createSocket(server.getInetAddress(), server.getLocalPort());
        Socket accepted = server.accept();

        rstream.stop();
        accepted.getOutputStream().write(block(1));
        accepted.close();
        rstream.start();
        assertThat(old.getInputStream().readAllBytes()).isEqualTo(block(1));
        Socket fresh = sockets.createSocket(server.getInetAddress(), server.getLocalPort());
        server.accept().getOutputStream().write(7);
        assertThat(fresh.getInputStream().read()).isEqualTo(7);

        application.stop();
        assertThatThrownBy(fresh.getInputStream()::read).isInstanceOf(SocketException.class);
        assertThat(Platform.registry().peers()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"rstream:tcp", "rstream:link"})
    void aStreamWhoseRstreamIsGoneForGoodKeepsItsBytesButNotTheOldCode(String provider) throws Exception {
        platform.install(Platform.TCP);
        List<Bundle> rstream = platform.install(RSTREAM);
        try (Pair pair = Pair.on(Hints.any().withProvider(provider).withSetting("peer.timeout", "2s"))) {
            Streams.newOutputStream(pair.writer).write(block(1));
            Await.until("the bytes arrive", pair.reader::readable, count -> count == block(1).length);
            rstream.get(0).stop();
            platform.update(Platform.release(RSTREAM).as("100.0.0", folder).hostFirst());
            platform.awaitOldLoadersCollected();
            InputStream input = Streams.newInputStream(pair.reader);
            assertThat(input.readNBytes(block(1).length)).isEqualTo(block(1));
            assertThatThrownBy(input::read).hasMessageContaining("stopped or updated");
        }
    }

    @Test
    void withoutItsFragmentRstreamSaysSoAndCrossesTheRingsEndInTwoWrites() throws Exception {
        platform.install(Platform.TCP);
        platform.deployer.install(List.of(Platform.release(RSTREAM).host()));
        assertThat(Platform.statusOf("rstream").get(0).backend()).contains("no native fragment");

        try (Pair pair = Pair.on("rstream:tcp")) {
            int ring = pair.reader.options().receiveBufferSize();
            byte[] bytes = Arrays.copyOf(block(1), ring * 3 / 8);
            for (int i = 0; i < 3; i++) {
                Await.until("there is room", pair.writer::writable, room -> room >= bytes.length);
                Streams.newOutputStream(pair.writer).write(bytes);
                assertThat(Streams.newInputStream(pair.reader).readNBytes(bytes.length))
                        .isEqualTo(bytes);
            }
            assertThat(pair.writer.status().counters()).containsEntry("rstream.writes", 4L);
        }
    }
}
