package io.weft.itests.fuzz;

import static io.weft.itests.fuzz.Fuzzing.oneIn;
import static io.weft.itests.fuzz.Fuzzing.twist;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.spi.Header;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Small messages as one, in the layout of core's {@code Pack}. The count is what its header is to say. */
public final class Packed {
    public static final int FLAGS = Header.PACKED | Header.HAS_DATA;

    private static final int[] SIZES = {0, 1, 8, 8, 8, 10, 100, 256};

    public final long count;
    public final byte[] bytes;

    public Packed(FuzzedDataProvider data) {
        int messages = oneIn(data, 6) ? Header.PACK_MESSAGES : data.consumeInt(1, 8);
        boolean alike = data.consumeBoolean();
        ByteBuffer rows = ByteBuffer.allocate(Header.PACK_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        rows.put((byte) twist(data, alike ? 1 : 0));
        int payloads = 0;
        long tag = 0;
        int size = 0;
        for (int index = 0; index < messages; index++) {
            // A long pack would otherwise use up the input.
            if (index < (alike ? 1 : 4)) {
                tag = data.consumeInt(0, 2);
                size = Math.min(data.pickValue(SIZES), Header.PACK_BYTES / messages);
            }
            if (index == 0 || !alike) {
                rows.putLong(tag).putChar((char) (index == 0 ? twist(data, size) : size));
            }
            payloads += size;
        }
        count = twist(data, (long) messages);
        bytes = Arrays.copyOf(rows.array(), Math.floorMod(twist(data, rows.position() + payloads), 8192));
    }
}
