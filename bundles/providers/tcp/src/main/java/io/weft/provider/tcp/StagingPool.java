package io.weft.provider.tcp;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The direct buffers that bytes pass through on their way to and from sockets. A connection borrows one only while it
 * has bytes in it, so an idle peer holds none. Used under the gate.
 */
final class StagingPool {
    static final int SIZE = 64 * 1024;

    /** Stands for a buffer that is not borrowed. */
    static final ByteBuffer NONE = ByteBuffer.allocate(0);

    private static final int MOST_KEPT = 64;

    private final ByteBuffer[] free = new ByteBuffer[MOST_KEPT];
    private int count;
    private int lent;

    boolean hasFree() {
        return count > 0;
    }

    /** Whether a connection may keep a buffer longer than it must. */
    boolean hasPlenty() {
        return lent <= MOST_KEPT / 2;
    }

    ByteBuffer borrow(ByteOrder order) {
        ByteBuffer buffer = count > 0 ? free[--count] : allocate();
        lent++;
        return buffer.order(order);
    }

    private static ByteBuffer allocate() {
        try {
            return ByteBuffer.allocateDirect(SIZE);
        } catch (OutOfMemoryError exhausted) {
            throw new WeftException(
                    ErrorCode.LIMIT, "no direct memory is left; raise -XX:MaxDirectMemorySize", exhausted);
        }
    }

    /** Takes a buffer back, if it is one, and returns {@link #NONE} to stand in its place. */
    ByteBuffer release(ByteBuffer buffer) {
        if (buffer.capacity() > 0) {
            lent--;
            if (count < MOST_KEPT) {
                free[count++] = buffer.clear();
            }
        }
        return NONE;
    }
}
