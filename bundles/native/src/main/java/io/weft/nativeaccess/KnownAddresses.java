package io.weft.nativeaccess;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The addresses of the last few direct buffers, which it keeps reachable. Asking JNA costs a native call and an object,
 * and applications mostly use the same buffers again. Not thread-safe.
 */
public final class KnownAddresses {
    private static final int KEPT = 8;

    private final @Nullable ByteBuffer[] buffers = new ByteBuffer[KEPT];
    private final long[] addresses = new long[KEPT];
    private int nextToReplace;

    /** As {@link Addresses#of}. */
    @SuppressWarnings("ReferenceEquality")
    public long of(ByteBuffer direct) {
        for (int slot = 0; slot < KEPT; slot++) {
            if (buffers[slot] == direct) {
                return addresses[slot];
            }
        }
        int slot = nextToReplace++ & (KEPT - 1);
        addresses[slot] = Addresses.of(direct);
        buffers[slot] = direct;
        return addresses[slot];
    }

    /** Lets go of the buffers. */
    public void forget() {
        Arrays.fill(buffers, null);
    }
}
