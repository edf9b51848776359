package io.weft.provider.shm;

/**
 * Keeps a reader that has caught up with a dense one-way stream away from the ring for a moment. Each look at the line
 * that is being written takes it from the writer, who would then run at the speed of the cache's round trip. Used under
 * the gate.
 */
final class Moderation {
    static final long PAUSE_NANOS = 3000;

    /** So many records make a pause worth trying, and so many must follow one for it to have paid. */
    static final int RECORDS_TO_BEGIN = 1024;

    static final int RECORDS_TO_GO_ON = 4;

    private int needed = RECORDS_TO_BEGIN;
    private int records;
    private boolean answered;
    private boolean pausing;
    private long pauseEnd;

    void read(int count) {
        records += count;
        answered = false;
    }

    /** This side has written, and so may be waiting for an answer. */
    void wrote() {
        answered = true;
        pausing = false;
    }

    /** The ring is empty, and was not at the last look. */
    void caughtUp() {
        if (records < needed) {
            needed = RECORDS_TO_BEGIN;
        } else if (!answered) {
            needed = RECORDS_TO_GO_ON;
            records = 0;
            pausing = true;
            pauseEnd = System.nanoTime() + PAUSE_NANOS;
        }
    }

    boolean isPausing() {
        return pausing && (pausing = System.nanoTime() - pauseEnd < 0);
    }
}
