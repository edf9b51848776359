package io.weft.provider.rstream;

import static io.weft.provider.rstream.Opener.NO_DATA;
import static io.weft.provider.rstream.Opener.read;
import static io.weft.provider.rstream.Opener.write;
import static io.weft.testing.Await.PATIENCE;
import static io.weft.testing.Bytes.pattern;
import static io.weft.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Address;
import io.weft.api.ConnectionRequest;
import io.weft.api.Domain;
import io.weft.api.EndpointOptions;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Fabric;
import io.weft.api.FabricInfo;
import io.weft.api.FabricRegistry;
import io.weft.api.Handle;
import io.weft.api.Hints;
import io.weft.api.PassiveEndpoint;
import io.weft.api.WaitSet;
import io.weft.api.Weft;
import io.weft.api.stream.StreamChannel;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamListener;
import io.weft.api.stream.StreamOptions;
import io.weft.api.stream.Streams;
import io.weft.testing.Await;
import io.weft.testing.ThisProcess;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedByInterruptException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(120)
class StreamTest {
    private static final StreamOptions DEFAULTS = StreamOptions.defaults();

    @RegisterExtension
    final Opener opener = new Opener();

    private final ByteBuffer buffer = ByteBuffer.allocate(8192);

    @ParameterizedTest
    @MethodSource(Opener.LOWERS)
    void whatAWriteTookIsReadAfterTheWriterHasClosed(String lower) throws Exception {
        Opener.Pair pair = opener.pair(Opener.hints(lower), DEFAULTS, DEFAULTS.withReceiveBufferSize(5000));
        byte[] sent = pattern(8000);

        assertThat(pair.caller().write(ByteBuffer.wrap(sent), 0, 8000)).isEqualTo(5000);
        assertThat(pair.caller().write(ByteBuffer.wrap(sent), 5000, 3000)).isZero();
        pair.caller().close();

        assertThatThrownBy(() -> write(pair.callee(), pattern(4 << 20))).isInstanceOf(IOException.class);
        assertThat(read(pair.callee(), 8000)).isEqualTo(Arrays.copyOf(sent, 5000));
        assertThat(pair.callee().read(buffer, 0, 1)).isEqualTo(StreamEndpoint.END);
    }

    @ParameterizedTest
    @MethodSource(Opener.LOWERS)
    void tryWaitIsTrueToTheBytesInTheRing(String lower) throws Exception {
        Opener.Pair pair = opener.pair(lower);
        StreamEndpoint reader = pair.callee();
        Fabric fabric = reader.domain().fabric();
        assertThat(fabric.tryWait(reader)).isTrue();

        write(pair.caller(), pattern(1000));
        assertThat(reader.await(PATIENCE)).isTrue();
        assertThat(reader.read(buffer, 0, 999)).isEqualTo(999);
        assertThat(fabric.tryWait(reader)).isFalse();
        assertThat(reader.read(buffer, 0, 999)).isEqualTo(1);
        assertThat(fabric.tryWait(reader)).isTrue();

        pair.caller().shutdownOutput();
        assertThat(reader.await(PATIENCE)).isTrue();
        assertThat(fabric.tryWait(reader)).isFalse();
    }

    @Test
    void tryWaitTakesNothingButAnEndpoint() {
        Domain domain = opener.domain(Opener.hints("tcp"));
        for (Handle other : List.of(
                domain, opener.keep(domain.openEventQueue()), opener.keep(domain.listenForStreams(DEFAULTS, 1)))) {
            assertThatThrownBy(() -> domain.fabric().tryWait(other))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("is not an endpoint");
        }
    }

    @Test
    void aWaitSetWakesAWriterThatWasHeldBack() throws Exception {
        Opener.Pair pair = opener.pair(Opener.hints("shm"), DEFAULTS, DEFAULTS.withReceiveBufferSize(64));
        WaitSet waits = opener.keep(pair.caller().domain().fabric().openWaitSet());
        waits.add(pair.caller());
        assertThat(pair.caller().write(buffer, 0, 100)).isEqualTo(64);
        assertThat(waits.tryWait()).isTrue();

        read(pair.callee(), 64);

        assertThat(waits.await(PATIENCE)).isSameAs(pair.caller());
        assertThat(pair.caller().writable()).isEqualTo(64);
    }

    @ParameterizedTest
    @MethodSource(Opener.LOWERS)
    void requestsThatOverlapKeepTheirOwnRingsAndData(String lower) throws Exception {
        PassiveEndpoint listener =
                opener.keep(opener.domain(Opener.hints(lower)).listen(EndpointOptions.defaults()));
        Domain callers = opener.domain(Opener.hints(lower));
        List<StreamEndpoint> streams = new ArrayList<>();
        List<ConnectionRequest> requests = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            streams.add(opener.keep(callers.connectStream(
                    listener.address(), new byte[] {(byte) i}, DEFAULTS.withReceiveBufferSize(1000 + i))));
        }
        while (requests.size() < streams.size()) {
            requests.add(0, Opener.nextRequest(listener));
        }

        for (ConnectionRequest request : requests) {
            int i = request.data()[0];
            if (i % 4 == 0) {
                request.reject(pattern(i + 1));
            } else {
                write(opener.keep(request.acceptStream(pattern(i + 1), DEFAULTS)), pattern(1000 + i));
            }
        }

        for (int i = 0; i < streams.size(); i++) {
            StreamEndpoint stream = streams.get(i);
            if (i % 4 == 0) {
                assertRefused(ErrorCode.REJECTED, () -> stream.awaitConnected(PATIENCE));
            } else {
                assertThat(read(stream, 1000 + i)).isEqualTo(pattern(1000 + i));
            }
            assertThat(stream.answer()).isEqualTo(pattern(i + 1));
        }
    }

    @Test
    void callersBeyondTheBacklogWaitTheirTurn() throws Exception {
        StreamListener listener = opener.listen(Opener.hints("tcp"), DEFAULTS, 1);
        Domain callers = opener.domain(Opener.hints("tcp"));
        StreamEndpoint first = opener.connect(callers, listener.address(), DEFAULTS);
        assertThat(first.awaitConnected(PATIENCE)).isTrue();
        StreamEndpoint second = opener.connect(callers, listener.address(), DEFAULTS);
        assertThat(second.awaitConnected(Duration.ofMillis(100))).isFalse();

        opener.accept(listener);

        assertThat(second.awaitConnected(PATIENCE)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({"tcp, 4096, 1", "libfabric:tcp, 4096, 1", "tcp, 4000, 2", "shm, 4096, 2"})
    void aTransferAcrossTheEndOfAMirroredRingIsOneWrite(String lower, int ring, int writes) throws Exception {
        Opener.Pair pair = opener.pair(Opener.hints(lower), DEFAULTS, DEFAULTS.withReceiveBufferSize(ring));
        write(pair.caller(), pattern(3000));
        read(pair.callee(), 3000);
        Await.until("the ring is empty", () -> pair.caller().writable() == ring);

        write(pair.caller(), pattern(3001));

        assertThat(read(pair.callee(), 3001)).isEqualTo(pattern(3001));
        assertThat(pair.caller().status().counters()).containsEntry("rstream.writes", 1L + writes);
    }

    @Test
    void onShmTheWriterCopiesStraightIntoThePeersRing() throws Exception {
        Opener.Pair pair = opener.pair("shm");

        write(pair.caller(), pattern(100_000));

        assertThat(read(pair.callee(), 100_000)).isEqualTo(pattern(100_000));
        assertThat(pair.caller().status().counters()).containsEntry("shm.one.sided", 1L);
    }

    @ParameterizedTest
    @MethodSource(Opener.LOWERS)
    void closingEndsTheWaitsOfOtherThreads(String lower) throws Exception {
        StreamEndpoint stream = opener.pair(lower).caller();
        Future<?> reader = Opener.blockedIn(() -> stream.awaitReadable(PATIENCE));
        Future<?> writer = Opener.blockedIn(() -> Streams.newChannel(stream).write(ByteBuffer.allocate(1 << 20)));

        stream.close();
        stream.close();

        assertThatThrownBy(reader::get).cause().hasMessageContaining("is closed");
        assertThatThrownBy(writer::get).hasCauseInstanceOf(AsynchronousCloseException.class);
        assertRefused(ErrorCode.CLOSED, () -> stream.read(buffer, 0, 1));
        assertRefused(ErrorCode.CLOSED, () -> stream.write(buffer, 0, 1));
    }

    @ParameterizedTest
    @MethodSource(Opener.LOWERS)
    void closingUnderThePeersWritesHarmsNeitherSide(String lower) throws Exception {
        for (int round = 0; round < 5; round++) {
            Opener.Pair pair = opener.pair(lower);
            Future<?> writer = Opener.blockedIn(() -> {
                byte[] block = pattern(300_000);
                while (true) {
                    write(pair.caller(), block);
                }
            });
            assertThat(read(pair.callee(), 300_000)).isEqualTo(pattern(300_000));
            read(pair.callee(), round * 200_000);

            pair.callee().close();

            assertThatThrownBy(writer::get).hasCauseInstanceOf(SocketException.class);
        }
    }

    @Test
    void aChannelScattersAndGathersAndClosesOnAnInterrupt() throws Exception {
        Opener.Pair pair = opener.pair("shm");
        StreamChannel channel = Streams.newChannel(pair.callee());
        ByteBuffer[] targets = {ByteBuffer.allocate(1), ByteBuffer.allocateDirect(9)};

        Streams.newChannel(pair.caller()).write(new ByteBuffer[] {
            ByteBuffer.wrap(new byte[] {1, 2}), ByteBuffer.wrap(new byte[] {3})
        });

        assertThat(channel.read(targets)).isEqualTo(3);
        assertThat(targets[1].flip()).isEqualTo(ByteBuffer.wrap(new byte[] {2, 3}));
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> channel.read(buffer)).isInstanceOf(ClosedByInterruptException.class);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(channel.isOpen()).isFalse();
        assertThat(read(pair.caller(), 1)).isEmpty();
    }

    @Test
    void aStreamThatCannotBeOpenedLeaksNothingAndItsCallerIsRejected() throws Exception {
        Domain tight = opener.domain(Opener.hints("tcp").withSetting("memory.limit", "1 MiB"));
        PassiveEndpoint listener = opener.keep(tight.listen(EndpointOptions.defaults()));
        StreamOptions huge = DEFAULTS.withReceiveBufferSize(2 << 20);
        Address address = listener.address();

        assertRefused(ErrorCode.LIMIT, () -> tight.connectStream(address, NO_DATA, huge));
        assertRefused(ErrorCode.IO, () -> tight.connectStream(address, NO_DATA, DEFAULTS.withLocal(address)));
        assertThat(ThisProcess.mappingsOf("memfd:weft-")).isEmpty();

        StreamEndpoint caller = opener.connect("tcp", address, DEFAULTS);
        assertRefused(ErrorCode.LIMIT, () -> Opener.nextRequest(listener).acceptStream(NO_DATA, huge));
        assertRefused(ErrorCode.REJECTED, () -> caller.awaitConnected(PATIENCE));
    }

    @Test
    void sizesComeFromTheOptionsAndElseFromTheSettings() throws Exception {
        Hints hints = Opener.hints("shm").withSetting("rstream.receive.buffer", "8k");

        StreamEndpoint stream =
                opener.pair(hints, DEFAULTS.withSendQueueSize(3), DEFAULTS).caller();

        assertThat(stream.options())
                .isEqualTo(DEFAULTS.withSendBufferSize(512 << 10)
                        .withReceiveBufferSize(8192)
                        .withSendQueueSize(3)
                        .withReceiveQueueSize(64));
        assertThatThrownBy(() -> DEFAULTS.withSendBufferSize(63)).hasMessageContaining("64 to");
    }

    @Test
    void misuseIsRefused() throws Exception {
        StreamEndpoint stream = opener.pair("tcp").caller();
        Domain domain = stream.domain();

        assertRefused(ErrorCode.UNSUPPORTED, () -> domain.fabric().extension(Runnable.class));
        assertRefused(ErrorCode.UNSUPPORTED, () -> domain.openEndpoint(EndpointOptions.defaults()));
        assertRefused(ErrorCode.LIMIT, () -> domain.connectStream(stream.peer(), new byte[233], DEFAULTS));
        assertRefused(ErrorCode.BUSY, domain::close);
        assertThatThrownBy(() -> stream.write(buffer, 8000, 193)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> stream.read(buffer.asReadOnlyBuffer(), 0, 1))
                .isInstanceOf(IllegalArgumentException.class);
        stream.shutdownOutput();
        assertRefused(ErrorCode.INVALID, () -> stream.write(buffer, 0, 1));
    }

    @Test
    void streamsRankAsWhatTheyAreLayeredOnAndBehindEveryOtherOffer() {
        FabricRegistry registry = Weft.registry();

        assertThat(registry.find(Hints.any().withType(EndpointType.STREAM)))
                .extracting(FabricInfo::provider)
                .containsExactly("rstream:link", "rstream:shm", "rstream:tcp");
        assertThat(registry.find(Hints.any()).stream().dropWhile(info -> info.type() != EndpointType.STREAM))
                .allMatch(info -> info.type() == EndpointType.STREAM);
    }
}
