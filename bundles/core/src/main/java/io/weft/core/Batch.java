package io.weft.core;

import io.weft.api.Completions;
import java.util.Objects;

/** Completions as rows of words, in the layout of the queue's own ring, so that a poll is one copy. */
final class Batch implements Completions {
    private static final int CONTEXT = 0;
    private static final int FLAGS_AND_LENGTH = CONTEXT + 1;
    private static final int TAG = FLAGS_AND_LENGTH + 1;
    private static final int DATA = TAG + 1;
    private static final int PEER = DATA + 1;
    private static final int OFFSET = PEER + 1;
    static final int STRIDE = OFFSET + 1;

    private static final int MAX_CAPACITY = 1 << 16;

    final long[] entries;
    final int capacity;
    int size;

    Batch(int capacity) {
        this.capacity = Checks.within("a batch's capacity", capacity, 1, MAX_CAPACITY);
        entries = new long[capacity * STRIDE];
    }

    static void write(
            long[] rows, int at, long context, int flags, int length, long tag, long data, long peer, int offset) {
        rows[at + OFFSET] = offset;
        rows[at + CONTEXT] = context;
        rows[at + FLAGS_AND_LENGTH] = (long) flags << 32 | length;
        rows[at + TAG] = tag;
        rows[at + DATA] = data;
        rows[at + PEER] = peer;
    }

    private long word(int index, int field) {
        return entries[Objects.checkIndex(index, size) * STRIDE + field];
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public long context(int index) {
        return word(index, CONTEXT);
    }

    @Override
    public int flags(int index) {
        return (int) (word(index, FLAGS_AND_LENGTH) >>> 32);
    }

    @Override
    public int length(int index) {
        return (int) word(index, FLAGS_AND_LENGTH);
    }

    @Override
    public long tag(int index) {
        return word(index, TAG);
    }

    @Override
    public long data(int index) {
        return word(index, DATA);
    }

    @Override
    public long peer(int index) {
        return word(index, PEER);
    }

    @Override
    public int offset(int index) {
        return (int) word(index, OFFSET);
    }
}
