package io.weft.itests.efa;

import static io.weft.itests.efa.Side.UNTAGGED;
import static io.weft.testing.Bytes.assertSameBytes;
import static io.weft.testing.Bytes.blank;
import static io.weft.testing.Bytes.counting;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AtomicOp;
import io.weft.api.CompletionLevel;
import io.weft.api.Datatype;
import io.weft.api.ErrorCode;
import io.weft.api.Hints;
import io.weft.api.MemoryRegion;
import io.weft.api.Operation;
import io.weft.itests.efa.CPeer.Release;
import io.weft.testing.Done;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every sub-protocol, in both directions, with unmodified C libfabric. Weft's counters show which was used. */
@ParameterizedClass
@EnumSource(Release.class)
@Timeout(300)
class CInteropTest {
    private static final int EAGER = 100;
    private static final int MEDIUM = 50_000;
    private static final int LONG = 900_000;
    private static final int HUGE = 1_500_000;
    private static final long DATA = 0x1234_5678;

    private record Remote(long address, long key) {}

    @Parameter
    Release release;

    private Side weft;
    private CPeer c;

    private void introduce(StandIn device, Hints hints, String... environment) {
        weft = new Side(hints);
        c = new CPeer(release, device, environment);
        weft.meet(c.address);
        c.order("insert", weft.address());
    }

    /** Until it has Weft's handshake, C libfabric keeps to the sub-protocols that every peer has. */
    private void shakeHands(StandIn device, Hints hints, String... environment) {
        introduce(device, hints, environment);
        fromC(EAGER, UNTAGGED, false);
        toC(EAGER, UNTAGGED, true);
        fromC(EAGER, UNTAGGED, true);
    }

    private void shakeHands(StandIn device, String... environment) {
        shakeHands(device, device.hints(), environment);
    }

    @AfterEach
    void stop() {
        StandIn.refuse(0);
        if (c != null) {
            c.close();
        }
        weft.close();
    }

    private void uses(String counter, Runnable step) {
        long before = weft.counter("efa." + counter);
        step.run();
        assertThat(weft.counter("efa." + counter))
                .as("%s in %s", counter, weft.endpoint.peers())
                .isGreaterThan(before);
    }

    private void toC(int length, long tag, boolean delivery) {
        Operation send = weft.op.send(weft.peer).data(DATA);
        send.completeAt(delivery ? CompletionLevel.DELIVERY : CompletionLevel.TRANSMIT);
        weft.post(tag == UNTAGGED ? send : send.tag(tag), counting(length));
        c.order("receive", length, tag);
        c.completes("received %d tag %d data %d intact".formatted(length, tag, DATA));
        weft.done();
    }

    private void fromC(int length, long tag, boolean delivery) {
        fromC(blank(length), tag, delivery);
    }

    private void fromC(ByteBuffer memory, long tag, boolean delivery) {
        int length = memory.capacity();
        c.order("send", length, tag, DATA, delivery ? 1 : 0);
        weft.expect(memory, tag);
        assertThat(weft.done().assertLength(length))
                .extracting(Done::tag, Done::data)
                .containsExactly(tag == UNTAGGED ? 0 : tag, DATA);
        assertSameBytes(memory, counting(length));
        c.completes("sent");
    }

    private void bothWays(String packet, int length, boolean delivery) {
        for (long tag : new long[] {UNTAGGED, 0x7eadbeef00L}) {
            uses("sent." + packet, () -> toC(length, tag, delivery));
            uses("received." + packet, () -> fromC(length, tag, delivery));
        }
    }

    private Remote exposedByC(int length) {
        String[] words = c.ask("expose", length).split(" ", -1);
        return new Remote(Long.parseLong(words[0]), Long.parseLong(words[1]));
    }

    private Operation inTwoRanges(Operation access, Remote remote, int length) {
        return access.remote(remote.address, length / 2, remote.key)
                .remote(remote.address + length / 2, length - length / 2, remote.key);
    }

    /** Writes to the C peer, and reads the same back. */
    private void accessC(int length, String write, String read) {
        Remote remote = exposedByC(length);
        uses(write, () -> {
            weft.post(inTwoRanges(weft.op.write(weft.peer), remote, length), counting(length));
            weft.done();
            assertThat(c.ask("inspect")).isEqualTo("intact");
        });
        uses(read, () -> {
            ByteBuffer copy = blank(length);
            weft.post(inTwoRanges(weft.op.read(weft.peer), remote, length), copy);
            weft.done();
            assertSameBytes(copy, counting(length));
        });
    }

    private void writeFromC(int length, boolean delivery) {
        ByteBuffer memory = blank(length);
        MemoryRegion region = weft.expose(memory);
        c.order("write", length, region.address(), region.key(), DATA, delivery ? 1 : 0);
        assertThat(weft.done().data()).isEqualTo(DATA);
        assertSameBytes(memory, counting(length));
        c.completes("sent");
    }

    private void readFromC(int length) {
        MemoryRegion region = weft.expose(counting(length));
        c.order("read", length, region.address(), region.key());
        c.completes("read intact");
    }

    @Test
    void messagesInPackets() {
        shakeHands(StandIn.PLAIN);
        bothWays("eager_rtm", 0, false);
        bothWays("eager_rtm", EAGER, false);
        bothWays("medium_rtm", MEDIUM, false);
        bothWays("longcts_rtm", LONG, false);
        bothWays("dc_eager_rtm", EAGER, true);
        bothWays("dc_medium_rtm", MEDIUM, true);
        bothWays("dc_longcts_rtm", LONG, true);
        assertThat(weft.counter("efa.sent.cts")).as("several windows for each").isGreaterThan(8);
        assertThat(weft.counter("efa.received.cts")).isGreaterThan(8);
        assertThat(weft.counter("efa.sent.handshake")).isOne();
        assertThat(weft.counter("efa.received.handshake")).isOne();
    }

    @Test
    void weftMaySpeakFirstToAPeerThatDoesNotKnowIt() {
        weft = new Side(StandIn.READ.hints());
        c = new CPeer(release, StandIn.READ);
        weft.meet(c.address);
        weft.send(EAGER);
        c.order("receive", EAGER, UNTAGGED);
        weft.done();
        c.order("insert", weft.address());
        c.completes("received 100 tag -1 data 0 intact");
        fromC(MEDIUM, UNTAGGED, true);
    }

    @Test
    void messagesThatAreRead() {
        shakeHands(StandIn.READ);
        bothWays("longread_rtm", HUGE, false);
        bothWays("longread_rtm", HUGE, true);
        assertThat(weft.counter("efa.sent.eor")).isEqualTo(4);
        assertThat(weft.counter("efa.received.eor")).isEqualTo(4);
    }

    @Test
    void messagesWithARunt() {
        shakeHands(StandIn.READ, StandIn.READ.hints().withSetting("efa.runt.size", "100k"), "FI_EFA_RUNT_SIZE=100000");
        bothWays("runtread_rtm", HUGE, false);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 100_000})
    void aReceiveThatCannotBeRegisteredStillGetsItsMessage(int runt) {
        shakeHands(
                StandIn.READ, StandIn.READ.hints().withSetting("efa.runt.size", "" + runt), "FI_EFA_RUNT_SIZE=" + runt);
        // 1.17 has no READ_NACK, so Weft reads into memory of its own.
        String fallback = release == Release.CONDA ? "sent.read_nack" : "device.reads";
        uses(fallback, () -> fromC(ByteBuffer.allocate(HUGE), 5, false));
        uses(fallback, () -> fromC(ByteBuffer.allocate(HUGE), UNTAGGED, true));
        if (release == Release.CONDA) {
            c.order("refuse", HUGE);
            uses("received.read_nack", () -> toC(HUGE, 5, false));
            uses("received.read_nack", () -> toC(HUGE, UNTAGGED, true));
        }
    }

    @Test
    void emulatedReadsAndWrites() {
        shakeHands(StandIn.PLAIN);
        accessC(EAGER, "sent.dc_eager_rtw", "sent.short_rtr");
        accessC(LONG, "sent.dc_longcts_rtw", "sent.longcts_rtr");
        uses("received.eager_rtw", () -> writeFromC(EAGER, false));
        uses("received.dc_eager_rtw", () -> writeFromC(EAGER, true));
        uses("received.longcts_rtw", () -> writeFromC(LONG, false));
        uses("received.dc_longcts_rtw", () -> writeFromC(LONG, true));
        uses("received.short_rtr", () -> readFromC(EAGER));
        uses("received.longcts_rtr", () -> readFromC(LONG));

        Remote remote = exposedByC(EAGER);
        Operation write = weft.op.write(weft.peer).remote(remote.address, EAGER, remote.key);
        weft.post(write.data(DATA), counting(EAGER));
        c.completes("written data " + DATA);
        weft.done();
    }

    @Test
    void readsByTheDeviceAndWritesThatAreRead() {
        shakeHands(StandIn.READ);
        accessC(HUGE, "sent.longread_rtw", "device.reads");
        uses("received.longread_rtw", () -> writeFromC(HUGE, false));
        readFromC(HUGE);
        assertThat(weft.counter("efa.received.longcts_rtr")).isZero();
    }

    @Test
    void writesByTheDevice() {
        shakeHands(StandIn.WRITE);
        boolean able = release == Release.CONDA;
        accessC(HUGE, able ? "device.writes" : "sent.longread_rtw", "device.reads");
        writeFromC(MEDIUM, false);
        assertThat(weft.counter("efa.received.longcts_rtw")).isEqualTo(able ? 0 : 1);
    }

    @Test
    void aPeerThatMayWantUnsolicitedWritesSendsItsOwnInPackets() {
        shakeHands(StandIn.NEWEST);
        uses("received.longcts_rtw", () -> writeFromC(MEDIUM, false));
    }

    @Test
    void aPeerOfTheFirstGenerationOffersItsMessagesToBeRead() {
        shakeHands(StandIn.FIRST);
        uses("received.longread_rtm", () -> fromC(HUGE, UNTAGGED, false));
    }

    @Test
    void atomicsFromC() {
        shakeHands(StandIn.READ);
        ByteBuffer word = blank(Long.BYTES);
        MemoryRegion region = weft.expose(word);
        for (String[] step : new String[][] {
            {"write_rta", "add", "5 0", "sent"},
            {"dc_write_rta", "deliver-add", "6 0", "sent"},
            {"fetch_rta", "fetch-add", "7 0", "fetched 11"},
            {"compare_rta", "swap", "99 18", "fetched 18"}
        }) {
            uses("received." + step[0], () -> {
                c.order("atomic", step[1], region.address(), region.key(), step[2]);
                c.completes(step[3]);
                weft.await(step[0], () -> weft.counter("efa.received." + step[0]) > 0);
            });
        }
        assertThat(word.getLong(0)).isEqualTo(99);
    }

    @Test
    void atomicsOnC() {
        introduce(StandIn.READ, StandIn.READ.hints());
        Remote word = exposedByC(Long.BYTES);
        ByteBuffer old = blank(Long.BYTES);
        uses("sent.dc_write_rta", () -> apply(atomic(AtomicOp.SUM, word), 5));
        uses("sent.fetch_rta", () -> apply(atomic(AtomicOp.PRODUCT, word).result(old, 0), 3));
        assertThat(old.getLong(0)).isEqualTo(5);
        ByteBuffer comparand = blank(Long.BYTES).putLong(0, 15);
        uses(
                "sent.compare_rta",
                () -> apply(
                        atomic(AtomicOp.SWAP_IF_EQUAL, word)
                                .compare(comparand, 0)
                                .result(old, 0),
                        99));
        assertThat(old.getLong(0)).isEqualTo(15);
        assertThat(weft.endpoint.post(atomic(AtomicOp.READ, word).result(old, 0)))
                .isTrue();
        weft.done();
        assertThat(old.getLong(0)).isEqualTo(99);
    }

    private Operation atomic(AtomicOp op, Remote word) {
        return weft.op.atomic(weft.peer, op, Datatype.UINT64).remote(word.address, Long.BYTES, word.key);
    }

    private void apply(Operation atomic, long operand) {
        weft.post(atomic, blank(Long.BYTES).putLong(0, operand));
        weft.done();
    }

    @Test
    void aFloodFromCIsHeldBackAndDeliveredInOrder() throws InterruptedException {
        int count = 1500;
        int size = 8000;
        introduce(StandIn.PLAIN, StandIn.PLAIN.hints().withSetting("unexpected.peer.limit", "1m"));
        c.order("flood", size, count);
        weft.await("a backlog", () -> weft.counter("efa.backlog.bytes") >= 1 << 20);
        assertThat(weft.endpoint.completions().await(Duration.ofMillis(200))).isFalse();
        assertThat(weft.counter("efa.backlog.bytes") + weft.counter("unexpected.bytes"))
                .isLessThan(3 << 20);
        ByteBuffer memory = blank(size);
        for (int number = 1; number <= count; number++) {
            weft.expect(memory, UNTAGGED);
            assertThat(weft.done().data()).isEqualTo(number);
        }
        assertThat(weft.counter("efa.early.packets")).isPositive();
    }

    @Test
    void aPeerWithNoReceivesPostedIsLeftAloneAndLosesNothing() {
        int count = 200;
        shakeHands(StandIn.READ, "FI_EFA_RX_SIZE=32");
        c.order("freeze");
        for (int number = 1; number <= count; number++) {
            weft.post(weft.op.send(weft.peer).data(number), counting(EAGER));
        }
        weft.await("several back-offs", () -> weft.counter("efa.backoffs") >= 8);
        for (int number = 1; number <= count; number++) {
            c.order("receive", EAGER, UNTAGGED);
            c.completes("received 100 tag -1 data %d intact".formatted(number));
            weft.done();
        }
    }

    @Test
    void aKilledPeerFailsWhatIsPending() {
        shakeHands(StandIn.READ);
        weft.send(LONG);
        weft.send(HUGE);
        c.close();
        assertThat(List.of(weft.failed().code(), weft.failed().code()))
                .isSubsetOf(ErrorCode.DISCONNECTED, ErrorCode.UNREACHABLE);
    }
}
