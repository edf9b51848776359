package io.weft.benchmarks;

import java.math.BigDecimal;
import java.math.MathContext;
import java.text.NumberFormat;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** Repeated measurements of one thing. Not thread-safe. */
public final class Samples {
    private final List<Double> values = new ArrayList<>();

    public void add(double value) {
        values.add(value);
    }

    public double median() {
        Collections.sort(values);
        return (values.get((values.size() - 1) / 2) + values.get(values.size() / 2)) / 2;
    }

    /** The median, then the least and the most. */
    public String summary() {
        return format(median()) + " (" + format(Collections.min(values)) + " to " + format(Collections.max(values))
                + ")";
    }

    /** To three significant digits, which is as far as any of these figures repeats. */
    public static String format(double value) {
        if (!Double.isFinite(value)) {
            return Double.toString(value);
        }
        NumberFormat format = NumberFormat.getInstance(Locale.ROOT);
        format.setMaximumFractionDigits(4);
        return format.format(new BigDecimal(value, new MathContext(3)));
    }
}
