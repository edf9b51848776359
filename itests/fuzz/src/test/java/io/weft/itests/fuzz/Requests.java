package io.weft.itests.fuzz;

import static io.weft.itests.fuzz.Fuzzing.oneIn;
import static io.weft.itests.fuzz.Fuzzing.twist;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.api.AtomicOp;
import io.weft.api.Datatype;
import io.weft.api.Operation;
import io.weft.spi.Header;

/** Makes the headers of operations on the {@link Victim}, whatever wire then carries them. Stateless. */
public final class Requests {
    private Requests() {}

    /** The size is that of the message or of the ranges, except that an atomic has a few elements. */
    public static Header of(FuzzedDataProvider data, int kind, int size) {
        Header header = new Header();
        header.kind = kind;
        header.flags = data.consumeInt(0, 2 * Header.FETCH - 1) & (kind == Header.ATOMIC ? -1 : ~Header.FETCH);
        header.tag = twist(data, (long) data.consumeInt(0, 2));
        header.data = 1;
        header.length = kind == Header.READ ? 0 : size;
        if (kind == Header.ATOMIC) {
            header.atomicOp = data.pickValue(AtomicOp.values());
            header.datatype = data.pickValue(Datatype.values());
            int bytes = data.consumeInt(1, 4) * header.datatype.size();
            header.length = header.atomicOp == AtomicOp.READ ? 0 : header.atomicOp.compares() ? 2 * bytes : bytes;
            addRanges(data, header, bytes, header.datatype.size());
        } else if (kind != Header.MESSAGE) {
            addRanges(data, header, size, 1);
        }
        return header;
    }

    /** Spreads so many bytes over ranges of the region, most of which are inside it. */
    public static void addRanges(FuzzedDataProvider data, Header header, int bytes, int unit) {
        int left = bytes;
        do {
            boolean last = header.remoteCount == Operation.MAX_REMOTE_SEGMENTS - 1 || !oneIn(data, 4);
            int length = last ? left : left / 2 / unit * unit;
            long address = oneIn(data, 4) ? Victim.ROOM - length : 0;
            header.addRemote(twist(data, address), twist(data, length), twist(data, Victim.KEY));
            left -= length;
        } while (left > 0);
    }
}
