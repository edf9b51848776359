package io.weft.provider.rstream;

import io.weft.api.stream.StreamOptions;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * What each side says of its receive ring, at the start of its connection data. Big-endian. Immutable.
 *
 * <pre>
 * 0          8      16          20        22        23      24
 * +----------+------+-----------+---------+---------+-------+------------------------+
 * | address  | key  | ring size | credits | version | flags | the application's data |
 * +----------+------+-----------+---------+---------+-------+------------------------+
 * </pre>
 *
 * @param address what RMA writes call the ring's first byte
 * @param key the key of its region
 * @param size its bytes
 * @param credits how many transfers the peer may start
 * @param mirrored whether the region holds the ring twice, so that a write may run past the ring's end
 */
record Greeting(long address, long key, int size, int credits, boolean mirrored) {
    static final int SIZE = 24;

    /** C's rstream is version 2, and has no explicit lengths. */
    private static final byte VERSION = 3;

    private static final byte MIRRORED = 1;

    static Greeting read(byte[] data) {
        Protocol.require(data.length >= SIZE, "it sent no rstream greeting");
        ByteBuffer fields = ByteBuffer.wrap(data);
        long address = fields.getLong();
        long key = fields.getLong();
        int size = fields.getInt();
        int credits = fields.getChar();
        Protocol.require(fields.get() == VERSION, "its greeting is not of rstream's version " + VERSION);
        int flags = fields.get();
        Protocol.require((flags & ~MIRRORED) == 0, "its greeting has unknown flags");
        Protocol.require(
                size >= StreamOptions.SMALLEST_BUFFER && size <= StreamOptions.LARGEST_BUFFER,
                "its ring has a bad size");
        Protocol.require(credits >= 1 && credits <= StreamOptions.LONGEST_QUEUE, "it grants a bad number of credits");
        return new Greeting(address, key, size, credits, flags == MIRRORED);
    }

    static byte[] applicationData(byte[] data) {
        return Arrays.copyOfRange(data, SIZE, data.length);
    }

    byte[] followedBy(byte[] applicationData) {
        return ByteBuffer.allocate(SIZE + applicationData.length)
                .putLong(address)
                .putLong(key)
                .putInt(size)
                .putChar((char) credits)
                .put(VERSION)
                .put(mirrored ? MIRRORED : 0)
                .put(applicationData)
                .array();
    }

    /** How many bytes one write can take from an index of the ring. */
    int contiguousFrom(int index) {
        return mirrored ? size : size - index;
    }
}
