package io.weft.provider.shm;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.itests.faults.Fuzzing;
import io.weft.itests.faults.Station;
import io.weft.itests.faults.Victim;
import io.weft.nativeaccess.Mapping;
import io.weft.nativeaccess.MemoryFile;
import io.weft.spi.Header;
import io.weft.spi.SharedMemory;
import io.weft.spi.support.Exchange;
import io.weft.spi.support.HeaderCodec;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Plays records, and a false read position, to an shm endpoint. */
public final class RingFuzzer {
    /** What references and announcements may point into. */
    private static final MemoryFile ALLOCATION = MemoryFile.create(SharedMemory.DATA_OFFSET + 20_000);

    private RingFuzzer() {}

    public static void fuzzerInitialize() {
        Mapping mapping = ALLOCATION.map();
        mapping.view(SharedMemory.ID_OFFSET, Long.BYTES).putLong(0, ALLOCATION.id());
        mapping.unmap();
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider data) throws Exception {
        try (Victim victim = new Victim(Station.hints("shm"))) {
            try (RawShmPeer peer = new RawShmPeer(victim.address())) {
                victim.engage();
                peer.segment.publishRead(Fuzzing.number(data));
                for (int count = 0; count < 16 && data.remainingBytes() > 0; count++) {
                    peer.append(Fuzzing.damage(data, record(data)));
                }
                peer.publish();
            }
            victim.awaitDeparture();
        }
    }

    private static byte[] record(FuzzedDataProvider data) {
        int type = data.consumeInt(0, Records.REFERENCE + 3);
        int flags = data.consumeInt(0, 3);
        if (type == Records.FRAME || type > Records.REFERENCE + 1) {
            return RawShmPeer.record(Records.FRAME, 0, Fuzzing.exchangeFrame(data, Records.EAGER_LIMIT));
        }
        long place = (long) ALLOCATION.descriptor() << Integer.SIZE | (Fuzzing.number(data) & 0xffff_ffffL);
        int length = (int) Fuzzing.number(data);
        if (type == Records.REFERENCE + 1) {
            return RawShmPeer.record(Records.FRAME, 0, announcement(data.consumeInt(0, 3), flags, place, length));
        } else if (type == Records.REFERENCE) {
            ByteBuffer body =
                    ByteBuffer.allocate(Records.REFERENCE_SIZE - Records.BODY).order(ByteOrder.LITTLE_ENDIAN);
            body.putLong(1).putLong(0).putLong(ALLOCATION.id()).putLong(place).putInt(length);
            return RawShmPeer.record(type, flags, body.array());
        }
        int size = Math.floorMod(length, 30_000) + (type == Records.MESSAGE ? Records.PAYLOAD - Records.BODY : 0);
        return RawShmPeer.record(type, flags, new byte[size]);
    }

    private static byte[] announcement(int id, int flags, long place, int length) {
        Header header = new Header();
        header.kind = Exchange.ANNOUNCE;
        header.id = id;
        header.flags = flags;
        header.addRemote(place, length, ALLOCATION.id());
        header.addRemote(0, length, 0);
        ByteBuffer bytes = ByteBuffer.allocate(HeaderCodec.size(header)).order(ByteOrder.LITTLE_ENDIAN);
        HeaderCodec.write(header, bytes, 0);
        return bytes.array();
    }
}
