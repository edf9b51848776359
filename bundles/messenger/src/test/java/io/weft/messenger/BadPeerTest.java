package io.weft.messenger;

import static io.weft.messenger.Fixture.ANY_PORT;
import static io.weft.messenger.Fixture.OPTIONS;
import static io.weft.messenger.Fixture.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.Failure;
import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.testing.Await;
import io.weft.testing.Station;
import io.weft.testing.ThisProcess;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The peer here is a plain endpoint that gets the messenger's protocol wrong. */
@Timeout(120)
class BadPeerTest {
    private static final int MESSAGE = 0;
    private static final int REPLY = 2;
    private static final int ASK = 9;
    private static final int GRANT = 10;
    private static final int RENEW = 11;
    private static final int ONE_WAY = 12;
    private static final int SUBSCRIBE = 14;
    private static final int IN_PARTS = 20;

    private static final byte[] TERMS = ByteBuffer.allocate(20)
            .put(bytes("WMS2"))
            .putInt(1 << 30)
            .putInt(99)
            .putInt(99)
            .putInt(1 << 20)
            .array();

    @RegisterExtension
    final Fixture fixture = new Fixture();

    private final CompletableFuture<Failure> down = new CompletableFuture<>();

    private Messenger open(MessengerOptions options) {
        Messenger server = fixture.open(options);
        server.onPeerDown((peer, failure) -> down.complete(failure));
        return server;
    }

    private static Station call(Address server, byte[] terms) {
        var station = new Station(Weft.registry().openDomain(Hints.any()));
        station.connect(server, terms);
        return station;
    }

    private static ByteBuffer headers(int kind, int length, int count) {
        ByteBuffer batch = ByteBuffer.allocate(24 * count);
        for (int id = 1; id <= count; id++) {
            batch.putInt(kind).putInt(length).putLong(id).putLong(2);
        }
        return batch;
    }

    private static ByteBuffer table(int... numbers) {
        ByteBuffer frame = ByteBuffer.allocate(24 + 4 * numbers.length)
                .put(headers(IN_PARTS, 4 * numbers.length, 1).array());
        frame.asIntBuffer().put(numbers);
        return frame;
    }

    static Stream<ByteBuffer> badBatches() {
        return Stream.of(
                ByteBuffer.allocate(5),
                headers(99, 0, 1),
                headers(MESSAGE, -1, 1),
                headers(MESSAGE, 10, 1),
                headers(MESSAGE, Integer.MAX_VALUE, 1),
                headers(MESSAGE, 10_000, 2),
                headers(REPLY, 0, 1),
                headers(MESSAGE, 0, 2).putLong(32, 1),
                headers(MESSAGE, 0, 5),
                headers(ONE_WAY, 0, 5),
                headers(RENEW, 0, 1),
                headers(SUBSCRIBE, 0, 2),
                table(),
                table(1, 0),
                table(3, 0, 0),
                table(2, 0, 1),
                table(2, -1, 1));
    }

    @ParameterizedTest
    @MethodSource("badBatches")
    void aBadBatchEndsThatPeerAlone(ByteBuffer batch) throws Exception {
        Messenger server = open(OPTIONS.withQueue(4, 1000));

        server.onRequest(1, Message::bytes);
        server.onRequestAsync(2, request -> new CompletableFuture<>());
        Address address = server.listen(ANY_PORT);
        Peer good = fixture.connect(address);
        try (Station bad = call(address, TERMS)) {
            bad.post(bad.op.send(bad.peer), batch);
            assertThat(down.get().code()).isEqualTo(ErrorCode.PROTOCOL);
        }
        assertThat(good.request(1, bytes("fine")).get()).isEqualTo(bytes("fine"));
    }

    static Stream<ByteBuffer> breachesOfCredit() {
        return Stream.of(
                headers(MESSAGE, 0, 65),
                headers(ASK, 0, 1).putLong(8, 1 << 20),
                headers(ASK, 0, 1).putLong(16, -1),
                headers(GRANT, 0, 1).putLong(16, -1));
    }

    @ParameterizedTest
    @MethodSource("breachesOfCredit")
    void aPeerThatMisusesCreditIsEnded(ByteBuffer batch) throws Exception {
        Messenger server = open(OPTIONS);

        server.onRequestAsync(2, request -> new CompletableFuture<>());

        try (Station bad = call(server.listen(ANY_PORT), TERMS)) {
            bad.post(bad.op.send(bad.peer), batch);
            assertThat(down.get().code()).isEqualTo(ErrorCode.PROTOCOL);
            assertThat(down.get().message()).contains("credit");
        }
    }

    @Test
    void aMessengerOfTheFirstVersionIsToldBothVersions() throws Exception {
        byte[] first = ByteBuffer.allocate(16)
                .put(bytes("WMS1"))
                .putInt(99)
                .putInt(99)
                .putInt(99)
                .array();
        try (Station old = call(fixture.open().listen(ANY_PORT), first)) {
            assertThat(old.event(Event.ConnectionFailed.class).data())
                    .asString(StandardCharsets.UTF_8)
                    .contains("version 1", "version 2");
        }
    }

    @Test
    void aLengthThatNoBytesFollowTakesNoMemory() throws Exception {
        Messenger server = open(OPTIONS.withMessageSize(1 << 30));

        Address address = server.listen(ANY_PORT);
        try (Station bad = call(address, TERMS)) {
            Await.until("it is accepted", () -> !server.peers().isEmpty());
            long before = allocatedByHandlerThreads();
            bad.post(bad.op.send(bad.peer), headers(MESSAGE, 1 << 30, 1));
            bad.post(bad.op.send(bad.peer), ByteBuffer.allocate(1));
            bad.post(bad.op.send(bad.peer), ByteBuffer.allocate(0));
            assertThat(down.get().message()).contains("does not fit");
            assertThat(allocatedByHandlerThreads() - before).isLessThan(16 << 20);
        }
    }

    private static long allocatedByHandlerThreads() {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        return ThisProcess.threads("weft-handler").stream()
                .mapToLong(thread -> threads.getThreadAllocatedBytes(thread.getId()))
                .sum();
    }

    @Test
    void aPeerThatIsNoMessengerIsRejected() throws Exception {
        Address address = fixture.open().listen(ANY_PORT);
        try (Station stranger = call(address, bytes("hello"))) {
            assertThat(stranger.event(Event.ConnectionFailed.class).data())
                    .asString(StandardCharsets.UTF_8)
                    .contains("messenger");
        }
    }
}
