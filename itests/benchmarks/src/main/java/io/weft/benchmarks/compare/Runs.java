package io.weft.benchmarks.compare;

import com.google.gson.JsonObject;
import io.weft.benchmarks.Checkout;
import io.weft.benchmarks.Program;
import io.weft.benchmarks.Samples;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Runs each distinct command once in every round, in the order in which they were asked for. Not thread-safe. */
final class Runs {
    private static final List<String> CACHE_LINE = Contender.yardstick("cacheline pingpong 8 20000");

    private final Map<List<String>, List<Outcome>> outcomes = new LinkedHashMap<>();
    private final Set<List<String>> failed = new HashSet<>();
    private final double scale;

    /** A result, and how long a cache line took between the two CPUs just before it. */
    record Outcome(JsonObject result, double cacheLineNs) {
        double get(String key) {
            return result.get(key).getAsDouble();
        }
    }

    Runs(double scale) {
        this.scale = scale;
    }

    void add(Contender contender, Work work) {
        outcomes.putIfAbsent(command(contender, work), new ArrayList<>());
    }

    /** Returns whether every command worked. One that fails is reported and not run again; the others go on. */
    boolean run(int rounds) throws InterruptedException {
        for (int round = 1; round <= rounds; round++) {
            for (var entry : outcomes.entrySet()) {
                if (!failed.contains(entry.getKey())) {
                    runOnce(round + "/" + rounds, entry.getKey(), entry.getValue());
                }
            }
        }
        return failed.isEmpty();
    }

    private void runOnce(String round, List<String> command, List<Outcome> earlier) throws InterruptedException {
        try {
            long start = System.nanoTime();
            double cacheLineNs = Program.number(Program.lastResult(CACHE_LINE), Metric.P50_NS.key());
            JsonObject result = Program.lastResult(command);
            earlier.add(new Outcome(result, cacheLineNs));
            System.err.printf(
                    Locale.ROOT,
                    "%s  %.1f s  cacheline %.0f ns  %s  %s%n",
                    round,
                    (System.nanoTime() - start) / 1e9,
                    cacheLineNs,
                    String.join(" ", command).replace(Checkout.ROOT + "/", ""),
                    result);
        } catch (IOException failure) {
            System.err.println(round + "  " + failure.getMessage());
            failed.add(command);
        }
    }

    boolean hasFailed(Contender contender, Work work) {
        return failed.contains(command(contender, work));
    }

    /** One for each round. */
    List<Outcome> of(Contender contender, Work work) {
        return Objects.requireNonNull(outcomes.get(command(contender, work)));
    }

    double median(Contender contender, Work work, String key) {
        var samples = new Samples();
        of(contender, work).forEach(outcome -> samples.add(outcome.get(key)));
        return samples.median();
    }

    private List<String> command(Contender contender, Work work) {
        return contender.command(work.metric(), work.size(), scale);
    }
}
