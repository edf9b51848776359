package io.weft.provider.efa.rxr;

import java.security.SecureRandom;

/**
 * Tells, with one number and in any order of arrival, whether segments cover their message exactly once. A count of
 * bytes cannot: a repeated segment would stand in for a missing one, and leave there what the memory held before.
 *
 * <p>A segment weighs the hash of its end less that of its start. Where segments meet, those cancel, so the weights
 * add up to that of the whole. The hash has a secret key. Thread-safe.
 */
final class Tiling {
    private static final long KEY = new SecureRandom().nextLong();

    private Tiling() {}

    static long weight(int position, int length) {
        return hash(position + length) - hash(position);
    }

    private static long hash(int position) {
        long bits = (KEY + position) * 0x9e37_79b9_7f4a_7c15L;
        bits = (bits ^ bits >>> 31) * 0xbf58_476d_1ce4_e5b9L;
        return bits ^ bits >>> 29;
    }
}
