package io.weft.provider.tcp;

import java.util.function.LongSupplier;

/**
 * Decides whether small sends may wait for the next poll, so that they share a write, which costs as much as hundreds
 * of them. They may only where the application has shown that it posts several times in a row and then polls at once.
 *
 * <p>Each flush of a burst after the first earns a point, and each microsecond until the poll costs one. So the delay
 * that it adds stays below the time of the writes that it saves. A lone send between polls costs a point too, and reads
 * no clock while nothing is being held. Used under the gate.
 */
final class Coalescing {
    static final int POINTS_NEEDED = 1024;
    static final long LONGEST_HOLD_NANOS = 25_000;

    /** So that it takes several bursts to earn the points, and one bad one to lose the lead. */
    private static final int MOST_PER_BURST = 128;

    private static final long NANOS_PER_POINT = 1000;

    private final boolean enabled;
    private final LongSupplier clock;
    private int points;
    /** Since the last poll. */
    private long flushes;

    private long lastFlushAt;
    private boolean holding;
    private long heldSince;

    Coalescing(boolean enabled, LongSupplier clock) {
        this.enabled = enabled;
        this.clock = clock;
    }

    /** Whether this flush may be left to a later one, or to the next poll. If not, {@link #flushed} follows. */
    boolean holds() {
        if (points < POINTS_NEEDED) {
            return false;
        }
        long now = clock.getAsLong();
        if (!holding) {
            holding = true;
            heldSince = now;
        } else if (now - heldSince >= LONGEST_HOLD_NANOS) {
            return false;
        }
        flushes++;
        lastFlushAt = now;
        return true;
    }

    /** A flush has written. */
    void flushed() {
        holding = false;
        if (enabled && ++flushes > 1) {
            lastFlushAt = clock.getAsLong();
        }
    }

    /** A poll begins, which writes all that is held. */
    void polled() {
        if (flushes == 0) {
            return;
        }
        long earned = flushes == 1 ? -1 : Math.min(flushes - 1, MOST_PER_BURST);
        long late = flushes > 1 || holding ? (clock.getAsLong() - lastFlushAt) / NANOS_PER_POINT : 0;
        points = (int) Math.max(0, Math.min(points + earned, POINTS_NEEDED + MOST_PER_BURST) - late);
        flushes = 0;
        holding = false;
    }
}
