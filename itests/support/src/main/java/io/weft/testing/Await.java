package io.weft.testing;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionTimeoutException;

/** Awaitility as these tests need it: in the caller's thread, with a first look at once. Thread-safe. */
public final class Await {
    /** Only a hang takes this long. {@code -Dkit.patience} or the variable {@code ITESTS_PATIENCE} sets it, in seconds. */
    public static final Duration PATIENCE = Duration.ofSeconds(
            Long.getLong("kit.patience", Long.parseLong(System.getenv().getOrDefault("ITESTS_PATIENCE", "60"))));

    private static final int LONGEST_PAUSE_MILLIS = 50;

    private Await() {}

    public static void until(String what, Callable<Boolean> condition) {
        until(what, condition, holds -> holds);
    }

    /** Collects garbage until the condition holds. */
    public static void collected(String what, Callable<Boolean> condition) {
        collected(what, condition, holds -> holds);
    }

    /** Collects garbage before each look of the probe. */
    public static <T> void collected(String what, Callable<T> probe, Predicate<? super T> condition) {
        Callable<T> afterCollecting = () -> {
            System.gc();
            return probe.call();
        };
        until(what, afterCollecting, condition);
    }

    /** Returns the probe's first value that meets the condition, or fails with its last. */
    public static <T> T until(String what, Callable<T> probe, Predicate<? super T> condition) {
        return until(what, PATIENCE, probe, condition);
    }

    public static <T> T until(String what, Duration limit, Callable<T> probe, Predicate<? super T> condition) {
        var last = new AtomicReference<T>();
        try {
            Awaitility.await()
                    .pollInSameThread()
                    .dontCatchUncaughtExceptions()
                    .pollDelay(Duration.ZERO)
                    .pollInterval((polls, previous) -> Duration.ofMillis(Math.min(1 + polls / 8, LONGEST_PAUSE_MILLIS)))
                    .atMost(limit)
                    .until(() -> {
                        last.set(probe.call());
                        return condition.test(last.get());
                    });
        } catch (ConditionTimeoutException late) {
            throw new AssertionError("gave up waiting: " + what + "; last saw " + last, late);
        }
        return last.get();
    }
}
