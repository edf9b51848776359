package io.weft.benchmarks.flatness;

import io.weft.benchmarks.Samples;
import java.util.function.DoubleSupplier;

/** Compares the cost of an operation under a light and a heavy load, in alternated rounds. Thread-safe. */
final class Alternation {
    private static final int WARM_UP_ROUNDS = 4;
    private static final int ROUNDS = 7;

    private Alternation() {}

    /** Each supplier runs a round, and gives the nanoseconds that one operation took. */
    static Figure compare(String what, double limit, DoubleSupplier light, DoubleSupplier heavy) {
        var lights = new Samples();
        var heavies = new Samples();
        var ratios = new Samples();
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            double lightNs = light.getAsDouble();
            double heavyNs = heavy.getAsDouble();
            if (round >= 0) {
                lights.add(lightNs);
                heavies.add(heavyNs);
                ratios.add(heavyNs / lightNs);
            }
        }
        String detail = Samples.format(heavies.median()) + " ns against " + Samples.format(lights.median())
                + " ns; ratio " + ratios.summary();
        return new Figure(what, detail, ratios.median(), limit, "times");
    }
}
