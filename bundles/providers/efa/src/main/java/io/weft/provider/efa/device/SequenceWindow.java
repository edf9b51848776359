package io.weft.provider.efa.device;

import java.nio.ByteBuffer;

/** Which of a run of numbered things have arrived. The numbers wrap. Used under the gate. */
public final class SequenceWindow {
    /** How far past the first that is missing it keeps track. */
    public static final int SIZE = 1024;

    private final long[] arrived = new long[SIZE / Long.SIZE];
    private int expected;
    private int end;

    public SequenceWindow(int first) {
        expected = first;
        end = first;
    }

    /** The first sequence that has not arrived. */
    public int expected() {
        return expected;
    }

    public boolean hasGaps() {
        return expected != end;
    }

    /** Notes an arrival. Returns false if it is a repeat, or outside the window. */
    public boolean add(int sequence) {
        int distance = sequence - expected;
        if (distance < 0 || distance >= SIZE || has(sequence)) {
            return false;
        }
        flip(sequence);
        if (sequence - end >= 0) {
            end = sequence + 1;
        }
        while (has(expected)) {
            flip(expected++);
        }
        return true;
    }

    /** Writes a bit for each number from the first that is missing on, and returns how many bytes those take. */
    public int describe(ByteBuffer to, int offset) {
        int length = (end - expected + Byte.SIZE - 1) / Byte.SIZE;
        for (int index = 0; index < length; index++) {
            int bits = 0;
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                bits |= has(expected + index * Byte.SIZE + bit) ? 1 << bit : 0;
            }
            to.put(offset + index, (byte) bits);
        }
        return length;
    }

    private boolean has(int sequence) {
        return (arrived[word(sequence)] & 1L << sequence) != 0;
    }

    private void flip(int sequence) {
        arrived[word(sequence)] ^= 1L << sequence;
    }

    private static int word(int sequence) {
        return (sequence & (SIZE - 1)) / Long.SIZE;
    }
}
