package io.weft.provider.rstream;

import io.weft.spi.Segments;
import java.nio.ByteBuffer;

/**
 * Bytes that wrap around. Its owner keeps the positions.
 *
 * @param bytes the memory
 * @param size its length
 */
record Ring(ByteBuffer bytes, int size) {
    Ring(ByteBuffer bytes) {
        this(bytes, bytes.capacity());
    }

    /** The index that is at most a ring's size further on. */
    static int advance(int index, int count, int size) {
        int next = index + count;
        return next >= size ? next - size : next;
    }

    void put(int index, ByteBuffer source, int offset, int length) {
        int first = Math.min(length, size - index);
        Segments.copy(source, offset, bytes, index, first);
        if (first < length) {
            Segments.copy(source, offset + first, bytes, 0, length - first);
        }
    }

    void get(int index, ByteBuffer target, int offset, int length) {
        int first = Math.min(length, size - index);
        Segments.copy(bytes, index, target, offset, first);
        if (first < length) {
            Segments.copy(bytes, 0, target, offset + first, length - first);
        }
    }

    /** Points at a run of it: in two segments, if that crosses the end. */
    void describe(int index, int length, Segments run) {
        int first = Math.min(length, size - index);
        run.set(bytes, index, first);
        if (first < length) {
            run.add(bytes, 0, length - first);
        }
    }
}
