package io.weft.provider.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.Hints;
import io.weft.itests.fuzz.ExchangeFrames;
import io.weft.itests.fuzz.Fuzzing;
import io.weft.spi.Header;
import io.weft.testing.Station;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Timeout(120)
class CorruptRingTest {
    private static Named<byte[]> word(String name, int type, int length) {
        ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        return Named.of(name, bytes.putLong(Records.word(type, 0, length)).array());
    }

    private static Named<byte[]> frame(String name, int kind, int length, int id) {
        byte[] header = ExchangeFrames.join(ExchangeFrames.bare(kind, id, length), new byte[0]);
        return Named.of(name, RawShmPeer.record(Records.FRAME, 0, header));
    }

    static Stream<Named<byte[]>> badRecords() {
        return Stream.of(
                word("a message of size 0", Records.MESSAGE, 0),
                word("a message longer than the ring", Records.MESSAGE, Integer.MAX_VALUE),
                word("a negative length", Records.FRAME, -32),
                word("a record of no known type", 99, 32),
                word("a piece of no frame", Records.PIECE, 32),
                word("a short reference", Records.REFERENCE, 32),
                word("a header cut short", Records.FRAME, 16),
                frame("a reply to no request", 8, 0, 0),
                frame("data that was not asked for", 6, 1 << 20, 0),
                frame("a request's id past the limit", Header.READ, 0, Integer.MAX_VALUE),
                frame("a message of 2 GiB that is not announced", Header.MESSAGE, Integer.MAX_VALUE, 0));
    }

    @Test
    void aRingThatLeadsBackToItsOldRecordsEndsWithItsWriter() throws Exception {
        Hints hints = Fuzzing.hints("shm").withSetting("unexpected.peer.limit", "64 KiB");
        try (Station station = new Station(hints)) {
            try (RawShmPeer culprit = new RawShmPeer(station.address())) {
                culprit.append(RawShmPeer.record(Records.MESSAGE, 0, new byte[1000]));
                culprit.append(RawShmPeer.record(Records.WRAP, 0, new byte[0]));
                culprit.publish();
            }
            assertThat(station.event(Event.PeerDown.class).failure().code()).isEqualTo(ErrorCode.PROTOCOL);
        }
    }

    @ParameterizedTest
    @MethodSource("badRecords")
    void aBadRecordDropsOnlyItsChannelAndWhatCameBeforeStays(byte[] bad) throws Exception {

        try (Station station = new Station(Fuzzing.hints("shm"));
                RawShmPeer culprit = new RawShmPeer(station.address());
                RawShmPeer bystander = new RawShmPeer(station.address())) {
            culprit.append(RawShmPeer.record(Records.MESSAGE, 0, new byte[16 + 1]));
            culprit.append(bad);
            culprit.append(RawShmPeer.record(Records.MESSAGE, 0, new byte[16 + 2]));
            culprit.publish();
            assertThat(station.event(Event.PeerDown.class).failure().code()).isEqualTo(ErrorCode.PROTOCOL);
            bystander.append(RawShmPeer.record(Records.MESSAGE, 0, new byte[16 + 3]));
            bystander.publish();

            for (int length : new int[] {1, 3}) {
                station.succeeds(station.receive(ByteBuffer.allocate(64))).assertLength(length);
            }
        }
    }
}
