package io.weft.messenger.wire;

import io.weft.messenger.Peer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Gathers one frame's bytes into the arrays that its receiver keeps. Not thread-safe. */
final class Assembly {
    /** An array is at most so many times what has come, so that a length alone takes no memory. */
    private static final int GROWTH = 64;

    private final int[] lengths;
    private final List<byte[]> whole;
    private byte[] open = Frame.EMPTY;
    private int filled;
    private int arrived;

    /** Begins a frame of that length with its first bytes, which hold the whole table if it has one. */
    Assembly(Kind kind, int length, ByteBuffer first) {
        arrived = first.remaining();
        lengths = kind.isCut() ? readTable(first, length) : new int[] {length};
        whole = new ArrayList<>(lengths.length);
        distribute(first);
    }

    private static int[] readTable(ByteBuffer source, int length) {
        int count = source.remaining() < Integer.BYTES ? 0 : source.getInt();
        if (count < 2 || count > Peer.MOST_PARTS || count * Integer.BYTES > source.remaining()) {
            throw Frame.malformed("it has no table of 2 to " + Peer.MOST_PARTS + " parts");
        }
        int[] lengths = new int[count];
        long sum = Parts.tableSize(count);
        for (int i = 0; i < count; i++) {
            lengths[i] = source.getInt();
            sum += Integer.toUnsignedLong(lengths[i]);
        }
        if (sum != length) {
            throw Frame.malformed("its parts do not add up to its length");
        }
        return lengths;
    }

    /** How many of the frame's bytes it has. */
    int arrived() {
        return arrived;
    }

    /** Takes the next bytes, which the frame has room for. */
    void add(ByteBuffer piece) {
        arrived += piece.remaining();
        distribute(piece);
    }

    private void distribute(ByteBuffer source) {
        while (whole.size() < lengths.length) {
            int length = lengths[whole.size()];
            int bytes = Math.min(source.remaining(), length - filled);
            if (filled + bytes > open.length) {
                open = Arrays.copyOf(open, (int) Math.min(length, (long) GROWTH * arrived));
            }
            source.get(open, filled, bytes);
            filled += bytes;
            if (filled < length) {
                return;
            }
            whole.add(open);
            open = Frame.EMPTY;
            filled = 0;
        }
    }

    /** Once all has arrived. */
    Parts parts() {
        return new Parts(whole);
    }
}
