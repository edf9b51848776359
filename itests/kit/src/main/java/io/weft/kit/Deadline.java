package io.weft.kit;

import java.time.Duration;

/** Bounds one wait by {@link Chapter#PATIENCE}. Immutable. */
final class Deadline {
    /** A wait of the API's. */
    interface Wait<T> {
        T upTo(Duration timeout) throws InterruptedException;
    }

    private final long end = System.nanoTime() + Chapter.PATIENCE.toNanos();
    private final String what;

    Deadline(String what) {
        this.what = what;
    }

    void check() {
        if (System.nanoTime() - end >= 0) {
            throw new AssertionError("gave up waiting for " + what);
        }
    }

    /** Waits for all the time that is left, so that a lost wake-up fails the check. */
    <T> T await(Wait<T> wait) {
        T result = briefly(Duration.ofNanos(Math.max(0, end - System.nanoTime())), wait);
        check();
        return result;
    }

    static <T> T briefly(Duration timeout, Wait<T> wait) {
        try {
            return wait.upTo(timeout);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new AssertionError("interrupted", interrupted);
        }
    }
}
