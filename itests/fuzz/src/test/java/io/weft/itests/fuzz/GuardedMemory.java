package io.weft.itests.fuzz;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** One buffer that is handed out in parts, with bytes between them that nothing may change. Not thread-safe. */
final class GuardedMemory {
    private static final long INTACT = 0x1f2e_3d4c_5b6a_7988L;

    final ByteBuffer bytes;
    private final List<Integer> guards = new ArrayList<>();
    private int end;

    GuardedMemory(ByteBuffer bytes) {
        this.bytes = bytes;
    }

    /** Returns the offset of a new part, which is aligned for any atomic. */
    int take(int size) {
        int start = end + Long.BYTES;
        for (int guard : new int[] {end, start + size}) {
            bytes.putLong(guard, INTACT);
            guards.add(guard);
        }
        end = (start + size + 2 * Long.BYTES) & -Long.BYTES;
        return start;
    }

    void checkAndReset() {
        for (int guard : guards) {
            if (bytes.getLong(guard) != INTACT) {
                throw new AssertionError("the guard at " + guard + " was overwritten");
            }
        }
        guards.clear();
        end = 0;
    }
}
