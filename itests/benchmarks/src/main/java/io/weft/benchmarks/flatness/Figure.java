package io.weft.benchmarks.flatness;

import com.google.gson.Gson;
import io.weft.benchmarks.Samples;
import java.util.List;

/**
 * A measurement and its limit. Immutable.
 *
 * @param what what was measured
 * @param detail the figures behind it
 * @param value the figure that is judged
 * @param limit what it must not exceed
 * @param unit of both
 */
record Figure(String what, String detail, double value, double limit, String unit) {
    static final List<String> HEADINGS = List.of("Benchmark", "Measured", "Figure", "Limit");

    boolean holds() {
        return value <= limit;
    }

    /** Hands it from a benchmark's process to {@link Flatness}. */
    void report() {
        System.out.println(new Gson().toJson(this));
    }

    List<String> cells() {
        return List.of(
                what,
                detail,
                Samples.format(value) + " " + unit,
                Samples.format(limit) + " " + unit + ": " + (holds() ? "met" : "**missed**"));
    }
}
