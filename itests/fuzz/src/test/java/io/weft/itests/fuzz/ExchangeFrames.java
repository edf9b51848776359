package io.weft.itests.fuzz;

import static io.weft.itests.fuzz.Fuzzing.oneIn;
import static io.weft.itests.fuzz.Fuzzing.twist;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.api.ErrorCode;
import io.weft.spi.Header;
import io.weft.spi.support.Exchange;
import io.weft.spi.support.HeaderCodec;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** A conversation with the {@link Victim} in the protocol that shm and link share. Not thread-safe. */
public final class ExchangeFrames {
    private static final int CLEAR = Exchange.ANNOUNCE + 1;
    private static final int DATA = CLEAR + 1;
    private static final int RESULT = DATA + 1;
    private static final int REPLY = RESULT + 1;

    private final FuzzedDataProvider data;
    private final int eagerLimit;

    /** What the victim is waiting for, in an order that suits it. */
    private final List<Header> owed = new ArrayList<>();

    private int nextId;

    public ExchangeFrames(FuzzedDataProvider data, int eagerLimit) {
        this.data = data;
        this.eagerLimit = eagerLimit;
        Header clear = bare(CLEAR, 0, 0);
        clear.addRemote(0, twist(data, Victim.LONG_MESSAGE / data.consumeInt(1, 3)), 0);
        owed.addAll(List.of(clear, bare(RESULT, 1, 8), bare(REPLY, 1, 0), bare(REPLY, 2, 0), bare(REPLY, 3, 0)));
    }

    public static Header bare(int kind, int id, int length) {
        Header frame = new Header();
        frame.kind = kind;
        frame.id = id;
        frame.length = length;
        return frame;
    }

    public Header next() {
        Header frame = switch (data.consumeInt(0, 9)) {
            case 0 -> request(Header.MESSAGE, Math.min(Fuzzing.size(data), eagerLimit));
            case 1 -> request(Header.WRITE, Fuzzing.size(data));
            case 2 -> request(Header.READ, Fuzzing.size(data));
            case 3 -> request(Header.ATOMIC, 0);
            case 4, 5 -> announcement();
            case 6 -> oneIn(data, 3) ? written() : answer();
            default -> answer();
        };
        frame.kind = twist(data, frame.kind);
        frame.flags = twist(data, frame.flags);
        frame.id = twist(data, frame.id);
        frame.length = twist(data, frame.length);
        return frame;
    }

    /** An operation with an id that is not in use. */
    public Header request(int kind, int size) {
        Header frame = Requests.of(data, kind, size);
        frame.id = nextId++;
        return frame;
    }

    private Header announcement() {
        int size = Fuzzing.size(data);
        Header frame = request(Header.MESSAGE, 0);
        frame.kind = Exchange.ANNOUNCE;
        frame.addRemote(0, twist(data, size), 0);
        if (frame.has(Header.TAGGED) && frame.tag == 0 && size > 0) {
            owed.add(0, bare(DATA, frame.id, size));
        }
        return frame;
    }

    private Header written() {
        Header frame = bare(Exchange.WRITTEN, nextId++, 0);
        frame.flags = Header.HAS_DATA;
        frame.addRemote(0, Fuzzing.size(data), 0);
        return frame;
    }

    private Header answer() {
        Header frame = owed.isEmpty() || oneIn(data, 16)
                ? bare(
                        data.consumeInt(CLEAR, REPLY),
                        data.consumeInt(0, 7),
                        data.consumeBoolean() ? Fuzzing.size(data) : 0)
                : owed.remove(oneIn(data, 4) ? data.consumeInt(0, owed.size() - 1) : 0);
        if (frame.kind == REPLY && oneIn(data, 4)) {
            frame.flags = Header.HAS_DATA;
            frame.data = twist(data, (long) data.consumeInt(0, ErrorCode.values().length - 1));
        }
        return frame;
    }

    /** The lengths of the pieces that follow a frame, as far as a fuzzer cares to send them. */
    public int[] pieces(Header frame) {
        if (frame.length <= eagerLimit) {
            return new int[0];
        }
        int length = Math.floorMod(twist(data, frame.length), Victim.ROOM);
        return data.consumeBoolean() ? new int[] {length / 2, length - length / 2} : new int[] {length};
    }

    /** A whole frame that holds a pack. */
    public byte[] pack() {
        Packed pack = new Packed(data);
        Header frame = request(Header.MESSAGE, pack.bytes.length);
        frame.flags |= Packed.FLAGS;
        frame.data = pack.count;
        return Fuzzing.damage(data, join(frame, pack.bytes));
    }

    /** The header, with its bytes if they are within the eager limit. */
    public byte[] encode(Header frame) {
        int inline = frame.length >= 0 && frame.length <= eagerLimit ? frame.length : 0;
        return Fuzzing.damage(data, join(frame, new byte[inline]));
    }

    /** A header with those bytes behind it. */
    public static byte[] join(Header frame, byte[] payload) {
        int size = HeaderCodec.size(frame);
        ByteBuffer bytes = ByteBuffer.allocate(size + payload.length).order(ByteOrder.LITTLE_ENDIAN);
        HeaderCodec.write(frame, bytes, 0);
        return bytes.put(size, payload).array();
    }
}
