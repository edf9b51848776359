package io.weft.provider.efa.udp;

import java.nio.ByteBuffer;

/** Which of a peer's datagrams have arrived, so that each is taken once. Used under the gate. */
final class ReceiveWindow {
    private final long[] arrived = new long[Datagram.WINDOW / Long.SIZE];
    private int expected;
    private int end;

    ReceiveWindow(int first) {
        expected = first;
        end = first;
    }

    /** The first sequence that has not arrived. */
    int expected() {
        return expected;
    }

    boolean hasGaps() {
        return expected != end;
    }

    /** Notes an arrival. Returns false if it is a repeat, or outside the window. */
    boolean add(int sequence) {
        int distance = sequence - expected;
        if (distance < 0 || distance >= Datagram.WINDOW || has(sequence)) {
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

    /** Writes the body of an acknowledgement, and returns its length. */
    int describe(ByteBuffer to, int offset) {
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
        return (sequence & (Datagram.WINDOW - 1)) / Long.SIZE;
    }
}
