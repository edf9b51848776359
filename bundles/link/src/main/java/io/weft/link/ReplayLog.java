package io.weft.link;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The frames that are sent and not yet acknowledged, in a ring that grows up to a limit. A record never crosses the end.
 *
 * <pre>
 * 0         4                 8      16
 * +---------+-----------------+------+----------
 * | length  | kind and flags  | tag  | payload        padded to 16; a length of -1 skips to the start
 * +---------+-----------------+------+----------
 * </pre>
 */
final class ReplayLog {
    static final int FULL = -1;

    private static final int LENGTH = 0;
    private static final int FLAGS = LENGTH + Integer.BYTES;
    private static final int TAG = FLAGS + Integer.BYTES;
    private static final int PAYLOAD = TAG + Long.BYTES;
    private static final int ALIGNMENT = 16;
    private static final int SKIP = -1;
    private static final int FIRST_CAPACITY = 2048;

    /** Takes the records in order. */
    interface Visitor {
        void record(int flags, long tag, int offset, int length);
    }

    private final int largest;
    private int capacity = FIRST_CAPACITY;
    private long head;
    private long tail;

    /** Replaced when it grows. The old one keeps its bytes, for a rail that still holds some. */
    ByteBuffer bytes = allocate(FIRST_CAPACITY);

    ReplayLog(long limit) {
        largest = (int) Long.highestOneBit(limit);
    }

    private static ByteBuffer allocate(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static int size(int length) {
        return (PAYLOAD + length + ALIGNMENT - 1) & -ALIGNMENT;
    }

    /** Adds a record, and returns where in {@link #bytes} its payload goes; or {@link #FULL}. */
    int append(int flags, long tag, int length) {
        int size = size(length);
        int at = (int) tail & (capacity - 1);
        if (at + size > capacity || tail + size - head > capacity) {
            if (!makeRoom(size)) {
                return FULL;
            }
            at = (int) tail & (capacity - 1);
        }
        bytes.putLong(at + LENGTH, (long) flags << Integer.SIZE | length);
        bytes.putLong(at + TAG, tag);
        tail += size;
        return at + PAYLOAD;
    }

    private boolean makeRoom(int size) {
        while (true) {
            int at = (int) tail & (capacity - 1);
            int skipped = at + size > capacity ? capacity - at : 0;
            if (tail + skipped + size - head <= capacity) {
                if (skipped > 0) {
                    bytes.putInt(at + LENGTH, SKIP);
                    tail += skipped;
                }
                return true;
            } else if (capacity == largest) {
                return false;
            }
            grow();
        }
    }

    private void grow() {
        ByteBuffer larger = allocate(2 * capacity);
        forEach((flags, tag, offset, length) -> larger.put(bytes.slice(offset - PAYLOAD, size(length))));
        head = 0;
        tail = larger.position();
        bytes = larger.clear();
        capacity *= 2;
    }

    /** Forgets the oldest records. */
    void drop(int count) {
        long position = head;
        for (int left = count; left > 0; left--) {
            position = recordAt(position);
            position += size(bytes.getInt(((int) position & (capacity - 1)) + LENGTH));
        }
        head = position;
    }

    private long recordAt(long position) {
        int at = (int) position & (capacity - 1);
        return bytes.getInt(at + LENGTH) == SKIP ? position + capacity - at : position;
    }

    void forEach(Visitor visitor) {
        for (long position = head; position < tail; ) {
            position = recordAt(position);
            if (position < tail) {
                int at = (int) position & (capacity - 1);
                int length = bytes.getInt(at + LENGTH);
                visitor.record(bytes.getInt(at + FLAGS), bytes.getLong(at + TAG), at + PAYLOAD, length);
                position += size(length);
            }
        }
    }
}
