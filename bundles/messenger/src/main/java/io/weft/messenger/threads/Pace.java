package io.weft.messenger.threads;

/** How long a handler has taken of late. Thread-safe: a race loses one sample. */
public final class Pace {
    /** About what it costs to wake another thread. */
    public static final int QUICK_NANOS = 20_000;

    /** About what it costs if that thread has gone to sleep. */
    private static final int BRIEF_NANOS = 50_000;

    private static final int SLOWEST_NANOS = 1_000_000;
    private static final int WEIGHT = 64;

    /** A new handler must prove itself. */
    private volatile int meanNanos = 3 * QUICK_NANOS;

    /** A handler that keeps no other waiting may take longer. */
    boolean isQuick(boolean alone) {
        return meanNanos < (alone ? BRIEF_NANOS : QUICK_NANOS);
    }

    public int meanNanos() {
        return meanNanos;
    }

    public void took(long nanos) {
        int mean = meanNanos;
        meanNanos = mean + ((int) Math.min(nanos, SLOWEST_NANOS) - mean) / WEIGHT;
    }

    /** It has held up the polling, and needs some 200 quick runs to be trusted again. */
    public void stalled() {
        meanNanos = SLOWEST_NANOS;
    }
}
