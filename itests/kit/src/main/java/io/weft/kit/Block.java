package io.weft.kit;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Operation;
import io.weft.kit.trials.Noise;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A range of a buffer, between guard bytes, that is filled with and checked against the bytes that a seed names. Every
 * process derives the same bytes from a seed. Not thread-safe.
 */
record Block(ByteBuffer buffer, int offset, int length) {
    static final int LARGEST = Noise.LARGEST;
    static final int GUARD = Noise.GUARD;

    private static final int POSITION = 3;

    /** Blanks a buffer, and makes a block of all but its guards. */
    static Block within(ByteBuffer buffer) {
        Noise.blank(buffer, 0, buffer.capacity());
        return new Block(buffer.position(POSITION), GUARD, buffer.capacity() - 2 * GUARD);
    }

    Block part(int from, int bytes) {
        return new Block(buffer, offset + from, bytes);
    }

    Operation addTo(Operation operation) {
        return operation.buffer(buffer, offset, length);
    }

    Operation resultOf(Operation atomic) {
        return atomic.result(buffer, offset);
    }

    Block fill(int seed) {
        return fill(seed, 0);
    }

    /** Fills it with a seed's bytes, from the one at index {@code from}. */
    Block fill(int seed, int from) {
        Noise.fill(buffer, offset, length, seed, from);
        return this;
    }

    Block put(byte[] bytes) {
        buffer.put(offset, bytes);
        return this;
    }

    byte[] bytes() {
        byte[] bytes = new byte[length];
        buffer.get(offset, bytes);
        return bytes;
    }

    void assertHolds(int seed) {
        assertHolds(seed, 0);
    }

    void assertHolds(int seed, int from) {
        assertThat(Noise.firstWrong(buffer, offset, length, seed, from))
                .as("index of the first wrong byte of %d, seed %d, in %s", length, seed, buffer)
                .isEqualTo(-1);
    }

    /** As {@link #assertHolds(int)} and {@link #assertAlone}. */
    void assertHoldsAlone(int seed) {
        assertHolds(seed);
        assertAlone();
    }

    /** Checks what a failed read left: each byte is the source's at that place, untouched, or zero. */
    void assertHoldsOnlyPartsOf(byte[] source) {
        byte[] held = bytes();
        int at = 0;
        while (at < length && (held[at] == source[at] || held[at] == Noise.BLANK || held[at] == 0)) {
            at++;
        }
        assertThat(at).as("index of the first byte from elsewhere").isEqualTo(length);
    }

    void assertBlank() {
        assertThat(Noise.firstTouched(buffer, offset, length))
                .as("first byte that should be untouched, from %d of %s", offset, buffer)
                .isEqualTo(-1);
    }

    /** Checks that the rest of the buffer, and its position, limit and byte order, are as they were made. */
    void assertAlone() {
        assertThat(buffer.position()).as("position").isEqualTo(POSITION);
        assertThat(buffer.limit()).as("limit").isEqualTo(buffer.capacity());
        assertThat(buffer.order()).isEqualTo(ByteOrder.BIG_ENDIAN);
        new Block(buffer, 0, offset).assertBlank();
        new Block(buffer, offset + length, buffer.capacity() - offset - length).assertBlank();
    }
}
