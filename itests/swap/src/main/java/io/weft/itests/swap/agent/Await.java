package io.weft.itests.swap.agent;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;

/** Waits for conditions, with a deadline that only a hang reaches. Thread-safe. */
public final class Await {
    /** The environment variable {@code ITESTS_PATIENCE}, in seconds, shortens the wait for a failure. */
    public static final Duration PATIENCE =
            Duration.ofSeconds(Long.parseLong(System.getenv().getOrDefault("ITESTS_PATIENCE", "60")));

    private static final long LONGEST_PAUSE_NANOS = 50_000_000;

    private Await() {}

    /** Returns the probe's first value that meets the condition, or fails with its last. */
    public static <T> T until(String what, Callable<T> probe, Predicate<? super T> condition) throws Exception {
        long start = System.nanoTime();
        while (true) {
            T value = probe.call();
            long waited = System.nanoTime() - start;
            if (condition.test(value)) {
                return value;
            }
            if (waited > PATIENCE.toNanos()) {
                throw new AssertionError("gave up waiting until " + what + "; last saw " + value);
            }
            TimeUnit.NANOSECONDS.sleep(Math.min(LONGEST_PAUSE_NANOS, 500_000 + waited / 8));
        }
    }
}
