package io.weft.provider.tcp;

import io.weft.spi.Header;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;

/**
 * The header of a data frame: how one is written, and the last one read. Used under the gate.
 *
 * <pre>
 * 0         1    2       4         5        6             7          8                 16
 * +---------+----+-------+---------+--------+-------------+----------+-----------------+-----------+---------+
 * | version | op | flags | op data | ranges | header size | sequence | frame size: u64 | extension | payload |
 * +---------+----+-------+---------+--------+-------------+----------+-----------------+-----------+---------+
 *
 * op             extension, in u64 words
 * UNTAGGED       [remote data]
 * TAGGED_SEND    [remote data] tag
 * READY          [remote data] tag length
 * READ_REQUEST   (address length key)...
 * WRITE_REQUEST  [remote data] (address length key)...
 * </pre>
 */
final class Frame extends Header {
    static final byte VERSION = 3;
    static final int MAX_RANGES = 4;
    static final int BASE_SIZE = 16;
    static final int MAX_SIZE = 120;

    // Ops.
    static final int UNTAGGED = 0;
    static final int TAGGED_SEND = 1;
    static final int READ_REQUEST = 2;
    static final int READ_RESPONSE = 3;
    static final int WRITE_REQUEST = 4;
    static final int READY = 5;
    static final int CLEAR = 6;
    static final int CLEARED_DATA = 7;

    /** The op data that makes an {@link #UNTAGGED} frame an ack. */
    static final int ACK = 2;

    static final int ANY_LEVEL = TRANSMIT_COMPLETE | DELIVERY_COMPLETE;

    private static final int WIRE_DATA = 1;

    /** With {@link #WIRE_ACK}: the ack need not wait for a receive. C no longer uses this bit, and ignores it. */
    private static final int WIRE_TRANSMIT = 1 << 1;

    private static final int WIRE_ACK = 1 << 2;
    private static final int WIRE_COMMIT = 1 << 3;

    private static final int OP = 1;
    private static final int FLAGS = OP + 1;
    private static final int OP_DATA = FLAGS + Short.BYTES;
    private static final int RANGES = OP_DATA + 1;
    private static final int HEADER_SIZE = RANGES + 1;
    private static final int SEQUENCE = HEADER_SIZE + 1;
    private static final int FRAME_SIZE = SEQUENCE + 1;
    private static final int RANGE_SIZE = 3 * Long.BYTES;

    int op;
    int opData;
    int headerSize;

    /** The bytes that follow the header. Only {@link #READY} has another length: that of its message. */
    int payloadSize;

    /** Writes the header of an operation's frame, and returns where it ends. */
    static int encode(ByteBuffer out, int at, int op, int opData, int sequence, Header operation) {
        int wireFlags = asksForAck(op, operation) ? WIRE_ACK : 0;
        if (operation.kind == MESSAGE && (operation.flags & ANY_LEVEL) == TRANSMIT_COMPLETE) {
            wireFlags |= WIRE_TRANSMIT;
        }
        int end = at + BASE_SIZE;
        if (operation.has(HAS_DATA) && carriesRemoteData(op)) {
            wireFlags |= WIRE_DATA;
            end = putWord(out, end, operation.data);
        }
        if (op == TAGGED_SEND || op == READY) {
            end = putWord(out, end, operation.tag);
        }
        if (op == READY) {
            end = putWord(out, end, operation.length);
        }
        int ranges = carriesRanges(op) ? operation.remoteCount : 0;
        for (int i = 0; i < ranges; i++) {
            end = putWord(out, end, operation.remoteAddress[i]);
            end = putWord(out, end, operation.remoteLength[i]);
            end = putWord(out, end, operation.remoteKey[i]);
        }
        out.put(at, VERSION)
                .put(at + OP, (byte) op)
                .putShort(at + FLAGS, (short) wireFlags)
                .put(at + OP_DATA, (byte) opData)
                .put(at + RANGES, (byte) ranges)
                .put(at + HEADER_SIZE, (byte) (end - at))
                .put(at + SEQUENCE, (byte) sequence)
                .putLong(at + FRAME_SIZE, (long) end - at + payloadSize(op, operation));
        return end;
    }

    static int payloadSize(int op, Header operation) {
        return op == READY || op == READ_REQUEST ? 0 : operation.length;
    }

    /** A write always asks, because a target refuses one only by disconnecting. */
    static boolean asksForAck(int op, Header operation) {
        return op == WRITE_REQUEST || (operation.kind == MESSAGE && operation.has(ANY_LEVEL));
    }

    private static boolean carriesRemoteData(int op) {
        return op == UNTAGGED || op == TAGGED_SEND || op == WRITE_REQUEST || op == READY;
    }

    private static boolean carriesRanges(int op) {
        return op == READ_REQUEST || op == WRITE_REQUEST;
    }

    private static int putWord(ByteBuffer out, int at, long word) {
        out.putLong(at, word);
        return at + Long.BYTES;
    }

    /**
     * Reads a header, or returns false if it is not all there.
     *
     * @throws WeftException {@code PROTOCOL} if it makes no sense
     */
    boolean decode(ByteBuffer in, int at, int available) {
        if (available < BASE_SIZE) {
            return false;
        }
        op = Byte.toUnsignedInt(in.get(at + OP));
        opData = Byte.toUnsignedInt(in.get(at + OP_DATA));
        headerSize = Byte.toUnsignedInt(in.get(at + HEADER_SIZE));
        long frameSize = in.getLong(at + FRAME_SIZE);
        Protocol.require(in.get(at) == VERSION && op <= CLEARED_DATA, "a frame has an unknown version or op");
        Protocol.require(headerSize >= BASE_SIZE && headerSize <= MAX_SIZE, "a header has an impossible size");
        Protocol.require(frameSize >= headerSize, "a frame is shorter than its header");
        payloadSize = checkedLength(frameSize - headerSize);
        if (available < headerSize) {
            return false;
        }
        length = payloadSize;
        kind = op == READ_REQUEST ? READ : op == WRITE_REQUEST ? WRITE : MESSAGE;
        int wireFlags = in.getShort(at + FLAGS);
        flags = op == TAGGED_SEND || op == READY ? TAGGED : 0;
        if ((wireFlags & (WIRE_ACK | WIRE_COMMIT)) != 0) {
            flags |= (wireFlags & WIRE_TRANSMIT) != 0 ? TRANSMIT_COMPLETE : DELIVERY_COMPLETE;
        }
        if ((wireFlags & WIRE_DATA) != 0 && carriesRemoteData(op)) {
            flags |= HAS_DATA;
        }
        // C leaves other frames' counts of ranges as it finds them in its buffers.
        decodeExtension(in, at + BASE_SIZE, carriesRanges(op) ? Byte.toUnsignedInt(in.get(at + RANGES)) : 0);
        return true;
    }

    private void decodeExtension(ByteBuffer in, int from, int ranges) {
        int words = (has(HAS_DATA) ? 1 : 0) + (has(TAGGED) ? 1 : 0) + (op == READY ? 1 : 0);
        Protocol.require(
                ranges <= MAX_RANGES && BASE_SIZE + words * Long.BYTES + ranges * RANGE_SIZE <= headerSize,
                "a header is too short for its fields");
        int at = from;
        if (has(HAS_DATA)) {
            data = in.getLong(at);
            at += Long.BYTES;
        }
        tag = has(TAGGED) ? in.getLong(at) : 0;
        if (op == READY) {
            length = checkedLength(in.getLong(at + Long.BYTES));
        }
        remoteCount = 0;
        for (; remoteCount < ranges; at += RANGE_SIZE) {
            addRemote(in.getLong(at), checkedLength(in.getLong(at + Long.BYTES)), in.getLong(at + 2 * Long.BYTES));
        }
    }

    static int checkedLength(long bytes) {
        Protocol.require(bytes >= 0 && bytes <= Integer.MAX_VALUE, "a length is 2 GiB or more");
        return (int) bytes;
    }
}
