package io.weft.core;

import io.weft.api.ReceiveContext;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Receives of one buffer each, in posting order, as rows of words. A window of them fits the nearest cache, which one of
 * objects does not. A receive is known by its position, which counts up for ever and may wrap.
 */
final class ReceiveRing {
    private static final int CONTEXT = 0;
    private static final int TAG = CONTEXT + 1;
    private static final int IGNORE = TAG + 1;
    private static final int OFFSET_AND_LENGTH = IGNORE + 1;
    private static final int SOURCE_SLOT = OFFSET_AND_LENGTH + 1;
    private static final int SOURCE_HANDLE = SOURCE_SLOT + 1;
    private static final int STRIDE = SOURCE_HANDLE + 1;

    private static final int FIRST_CAPACITY = 2;
    static final ByteBuffer NO_BUFFER = ByteBuffer.allocate(0);

    long[] rows = new long[FIRST_CAPACITY * STRIDE];
    ByteBuffer[] buffers = new ByteBuffer[FIRST_CAPACITY];
    int head;
    int tail;

    // The rows are read through static methods, so that a loop keeps the arrays in registers.

    static long context(long[] rows, int slot) {
        return rows[slot * STRIDE + CONTEXT];
    }

    static int offset(long[] rows, int slot) {
        return (int) (rows[slot * STRIDE + OFFSET_AND_LENGTH] >>> Integer.SIZE);
    }

    /** Whether the receive accepts the message, and has room for all of it. */
    static boolean takesWhole(long[] rows, int slot, long tag, int sender, int length) {
        int row = slot * STRIDE;
        long source = rows[row + SOURCE_SLOT];
        return length <= (int) rows[row + OFFSET_AND_LENGTH]
                && ((tag ^ rows[row + TAG]) & ~rows[row + IGNORE]) == 0
                && (source == PostedReceive.ANY_SOURCE || source == sender);
    }

    /** Fills a slot with a receive from any peer. */
    @SuppressWarnings("ReferenceEquality")
    static void write(
            long[] rows,
            ByteBuffer[] buffers,
            int slot,
            ByteBuffer buffer,
            int offset,
            int length,
            long tag,
            long ignore,
            long context) {
        // Storing a reference costs a collector barrier, and applications mostly post the same buffer again.
        if (buffers[slot] != buffer) {
            buffers[slot] = buffer;
        }
        int row = slot * STRIDE;
        rows[row + SOURCE_HANDLE] = ReceiveContext.ANY_PEER;
        rows[row + CONTEXT] = context;
        rows[row + TAG] = tag;
        rows[row + IGNORE] = ignore;
        rows[row + OFFSET_AND_LENGTH] = (long) offset << Integer.SIZE | length;
        rows[row + SOURCE_SLOT] = PostedReceive.ANY_SOURCE;
    }

    int slot(int position) {
        return position & (buffers.length - 1);
    }

    boolean isEmpty() {
        return head == tail;
    }

    void makeRoom(int receives) {
        while (tail - head + receives > buffers.length) {
            grow();
        }
    }

    /** Each receive keeps its position, so its slot is where it was, in one half or the other. */
    private void grow() {
        int capacity = buffers.length;
        rows = Arrays.copyOf(rows, 2 * rows.length);
        buffers = Arrays.copyOf(buffers, 2 * capacity);
        System.arraycopy(rows, 0, rows, capacity * STRIDE, capacity * STRIDE);
        System.arraycopy(buffers, 0, buffers, capacity, capacity);
    }

    /** Appends a receive whose bytes are all in that buffer. */
    void add(PostedReceive receive, ByteBuffer buffer) {
        makeRoom(1);
        int slot = slot(tail++);
        int length = receive.bytes.length();
        write(rows, buffers, slot, buffer, receive.offset, length, receive.tag, receive.ignore, receive.context);
        rows[slot * STRIDE + SOURCE_SLOT] = receive.sourceSlot;
        rows[slot * STRIDE + SOURCE_HANDLE] = receive.sourceHandle;
    }

    /** Moves the oldest receive into an object. */
    void removeOldest(PostedReceive into, int modifiers) {
        int slot = slot(head++);
        int row = slot * STRIDE;
        into.bytes.set(buffers[slot], offset(rows, slot), (int) rows[row + OFFSET_AND_LENGTH]);
        into.describe(offset(rows, slot), rows[row + TAG], rows[row + IGNORE], modifiers, context(rows, slot));
        into.sourceSlot = (int) rows[row + SOURCE_SLOT];
        into.sourceHandle = rows[row + SOURCE_HANDLE];
    }

    /** Lets go of the application's buffers, once none is posted. */
    void close() {
        Arrays.fill(buffers, NO_BUFFER);
    }
}
