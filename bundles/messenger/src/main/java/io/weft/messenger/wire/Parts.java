package io.weft.messenger.wire;

import io.weft.messenger.Peer;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The bytes of a request or a reply, in one array or in several that arrive as they were cut. Immutable, but for the
 * arrays. Several travel behind a table, in a frame whose {@link Kind} says so:
 *
 * <pre>
 * | count: 4 | length of each: 4 | bytes of each |   big-endian
 * </pre>
 *
 * @param arrays from 1 to {@link Peer#MOST_PARTS}
 */
public record Parts(List<byte[]> arrays) {
    public static final Parts EMPTY = of(Frame.EMPTY);

    public Parts {
        arrays = List.copyOf(arrays);
        if (arrays.isEmpty() || arrays.size() > Peer.MOST_PARTS) {
            throw new IllegalArgumentException(
                    "a message has from 1 to " + Peer.MOST_PARTS + " parts, not " + arrays.size());
        }
    }

    public static Parts of(byte[] whole) {
        return new Parts(List.of(whole));
    }

    static int tableSize(int count) {
        return count == 1 ? 0 : Integer.BYTES * (1 + count);
    }

    public boolean isCut() {
        return arrays.size() > 1;
    }

    /** The length of its frame, or {@code Integer.MAX_VALUE} if no frame is that long. */
    public int length() {
        long length = tableSize(arrays.size());
        for (int i = 0; i < arrays.size(); i++) {
            length += arrays.get(i).length;
        }
        return (int) Math.min(length, Integer.MAX_VALUE);
    }

    /** The bytes of its frame, if that is short; otherwise none, since they follow in pieces. */
    public ByteBuffer inline() {
        int length = length();
        if (length == 0 || !Frame.isInline(length)) {
            return Frame.NO_BYTES;
        }
        return isCut() ? putArrays(putTable(ByteBuffer.allocate(length))).flip() : ByteBuffer.wrap(arrays.get(0));
    }

    /** For a receiver that takes one array. */
    public byte[] joined() {
        return isCut()
                ? putArrays(ByteBuffer.allocate(length() - tableSize(arrays.size())))
                        .array()
                : arrays.get(0);
    }

    /** Fills a chain of its {@link #length}. */
    void copyTo(Piece chain) {
        int at = tableSize(arrays.size());
        if (isCut()) {
            chain.write(0, putTable(ByteBuffer.allocate(at)).flip());
        }
        for (byte[] array : arrays) {
            chain.write(at, ByteBuffer.wrap(array));
            at += array.length;
        }
    }

    private ByteBuffer putTable(ByteBuffer target) {
        target.putInt(arrays.size());
        arrays.forEach(array -> target.putInt(array.length));
        return target;
    }

    private ByteBuffer putArrays(ByteBuffer target) {
        arrays.forEach(target::put);
        return target;
    }
}
