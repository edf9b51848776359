package io.weft.tools.bench;

import io.weft.tools.support.Json;
import io.weft.tools.support.Text;
import java.io.PrintWriter;

/**
 * The outcome of a benchmark. Not thread-safe.
 *
 * @param plan what was measured
 * @param carrier the provider, and its rail
 * @param count how many operations
 * @param timings their times
 * @param allocatedPerOperation heap bytes, over all threads of both processes
 */
record Result(Plan plan, String carrier, long count, Timings timings, double allocatedPerOperation) {
    Json toJson() {
        Json json = new Json()
                .put("mode", plan.mode())
                .put("provider", carrier)
                .put("size", plan.size())
                .put("count", count);
        if (timings.hasLatencies()) {
            json.put("p50_ns", timings.percentile(50)).put("p99_ns", timings.percentile(99));
        }
        if (timings.streamNs() > 0) {
            json.put("msgs_per_s", perSecond(), 0).put("mb_per_s", megabytesPerSecond(), 2);
        }
        return json.put("alloc_bytes_per_op", allocatedPerOperation, 2);
    }

    void print(PrintWriter out) {
        out.println(Text.format("%s on %s: %,d operations of %,d B", plan.mode(), carrier, count, plan.size()));
        if (timings.hasLatencies()) {
            String what = plan.mode() == Plan.Mode.PINGPONG ? "one way" : "to completion";
            out.println(Text.format(
                    "  latency    median %,d ns, 99th percentile %,d ns, %s",
                    timings.percentile(50), timings.percentile(99), what));
        }
        if (timings.streamNs() > 0) {
            out.println(Text.format("  rate       %,.0f a second, %,.1f MB/s", perSecond(), megabytesPerSecond()));
        }
        out.println(Text.format("  allocated  %.2f B an operation", allocatedPerOperation));
    }

    private double perSecond() {
        return count * 1e9 / timings.streamNs();
    }

    private double megabytesPerSecond() {
        return perSecond() * plan.size() / 1e6;
    }
}
