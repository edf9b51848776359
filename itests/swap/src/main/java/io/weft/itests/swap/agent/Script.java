package io.weft.itests.swap.agent;

import java.nio.ByteBuffer;
import java.util.Random;
import java.util.SplittableRandom;

/** What each numbered message holds, which both sides work out from the seed. Immutable. */
final class Script {
    static final int LARGEST = 1 << 20;

    private static final int SHIFTS = 4093;

    private final long seed;
    private final Load load;
    private final ByteBuffer noise = ByteBuffer.allocate(LARGEST + SHIFTS);

    Script(long seed, Load load) {
        this.seed = seed;
        this.load = load;
        new Random(seed).nextBytes(noise.array());
    }

    int size(long number) {
        if (load == Load.LOCKSTEP) {
            return Long.BYTES;
        }
        var random = new SplittableRandom(seed + number);
        int kind = random.nextInt(100);
        return random.nextInt(1 + (kind < 60 ? 64 : kind < 85 ? 4096 : kind < 98 ? 65_536 : LARGEST));
    }

    private ByteBuffer content(long number, int size) {
        return noise.slice((int) (number % SHIFTS), size);
    }

    void fill(ByteBuffer buffer, long number, int size) {
        buffer.put(0, content(number, size), 0, size);
    }

    boolean matches(ByteBuffer buffer, long number, int size) {
        return buffer.slice(0, size).equals(content(number, size));
    }
}
