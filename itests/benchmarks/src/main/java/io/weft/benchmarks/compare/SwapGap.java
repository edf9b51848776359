package io.weft.benchmarks.compare;

import com.google.gson.JsonObject;
import io.weft.benchmarks.Checkout;
import io.weft.benchmarks.Program;
import io.weft.benchmarks.Samples;
import io.weft.benchmarks.Table;
import java.io.IOException;
import java.util.List;

/** The row that is a time and not a ratio. It is measured by the swap tests' benchmark, and only once. Thread-safe. */
final class SwapGap {
    static final String NAME = "gap in traffic at a swap, with another rail ready";

    private static final int SWAPS = 100;
    private static final int GOAL_MS = 10;

    private SwapGap() {}

    static void run(double scale) throws IOException, InterruptedException {
        long swaps = Math.max(1, Math.round(SWAPS * scale));
        JsonObject result = Program.lastResult(Checkout.command(
                "itests/run",
                "--no-install -Dswaps=" + swaps + " itests/container SwapGapBenchmark#withAnotherRailReady"));
        double tail = Program.number(result, "p99_ms");
        new Table(List.of("Work", "Swaps", "p50_ms", "p99_ms", "p99_ms with no swap", "Goal"))
                .row(List.of(
                        NAME,
                        Long.toString(swaps),
                        Samples.format(Program.number(result, "p50_ms")),
                        Samples.format(tail),
                        Samples.format(Program.number(result, "no_swap_p99_ms")),
                        "p99 under " + GOAL_MS + " ms: " + (tail < GOAL_MS ? "met" : "missed")));
    }
}
