package io.weft.itests.swap;

import io.weft.itests.swap.agent.Load;
import io.weft.itests.swap.agent.Release;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/**
 * Measures the longest gap between two arrivals while a provider is updated on one side, under an 8-byte ping-pong
 * with sleeping waits. Windows as long with no update alternate with those, and show what the machine adds.
 */
public final class GapBenchmark {
    private static final int WARM_UP = 30;
    private static final int MESSAGES_AFTER = 20;

    private GapBenchmark() {}

    /** Prints the percentiles as one line of JSON. */
    public static void run(String name, Setup setup, int swaps) throws Exception {
        long[] gaps = new long[swaps];
        long[] quiet = new long[swaps];
        // The JVM's own choice of compiler and collector, in place of those that make tests start sooner.
        try (Pair pair = new Pair(setup.withJvmOption("-XX:TieredStopAtLevel=4").withJvmOption("-XX:-UseSerialGC"))) {
            pair.begin(Load.LOCKSTEP);
            for (int i = -WARM_UP; i < swaps; i++) {
                Container side = pair.both().get(i & 1);
                Release next = side.nextRelease();
                takeGap(pair);
                long start = System.nanoTime();
                side.update(next.fragmentsFirst());
                side.awaitRail(next);
                pair.awaitTraffic(MESSAGES_AFTER);
                gaps[Math.max(i, 0)] = takeGap(pair);
                TimeUnit.NANOSECONDS.sleep(System.nanoTime() - start);
                quiet[Math.max(i, 0)] = takeGap(pair);
            }
            pair.finish();
        }
        System.out.printf(
                Locale.ROOT,
                "{\"case\":\"%s\",\"swaps\":%d,\"p50_ms\":%.2f,\"p99_ms\":%.2f,\"max_ms\":%.2f,"
                        + "\"no_swap_p50_ms\":%.2f,\"no_swap_p99_ms\":%.2f}%n",
                name,
                swaps,
                millis(gaps, 50),
                millis(gaps, 99),
                millis(gaps, 100),
                millis(quiet, 50),
                millis(quiet, 99));
    }

    private static long takeGap(Pair pair) {
        return Math.max(
                pair.left().node().takeLongestGapNanos(), pair.right().node().takeLongestGapNanos());
    }

    private static double millis(long[] nanos, int percentile) {
        long[] sorted = Arrays.stream(nanos).sorted().toArray();
        return sorted[(sorted.length * percentile + 99) / 100 - 1] / 1e6;
    }
}
