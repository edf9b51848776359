package io.weft.spi;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;

/** Reads sizes and times as people write them. */
final class Quantities {
    private static final Pattern NUMBER_AND_UNIT = Pattern.compile("(-?[0-9]{1,19}(?:\\.[0-9]{1,9})?)\\s*(\\S*)");
    private static final long MILLISECOND = 1_000_000;
    private static final Duration LONGEST = Duration.ofDays(366);

    private Quantities() {}

    static long count(String text) {
        return scaled(text, "write a whole number", unit -> unit.isEmpty() ? 1 : 0);
    }

    static long size(String text) {
        return scaled(text, "write a size such as 4096, 64k or 16 MiB", unit -> switch (unit) {
            case "", "b" -> 1;
            case "k", "kb", "kib" -> 1L << 10;
            case "m", "mb", "mib" -> 1L << 20;
            case "g", "gb", "gib" -> 1L << 30;
            case "t", "tb", "tib" -> 1L << 40;
            default -> 0;
        });
    }

    static Duration duration(String text) {
        String advice = "write a time of up to a year with its unit, such as 250ms or 30s";
        Duration time = Duration.ofNanos(scaled(text, advice, unit -> switch (unit) {
            case "" -> text.equals("0") ? 1 : 0;
            case "ns" -> 1;
            case "us" -> 1000;
            case "ms" -> MILLISECOND;
            case "s", "sec" -> 1000 * MILLISECOND;
            case "m", "min" -> 60_000 * MILLISECOND;
            case "h" -> 3_600_000 * MILLISECOND;
            default -> 0;
        }));
        if (time.isNegative() || time.compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException(advice);
        }
        return time;
    }

    /** The scale of an unknown unit is 0. */
    private static long scaled(String text, String advice, ToLongFunction<String> scaleOfUnit) {
        var parts = NUMBER_AND_UNIT.matcher(text);
        long scale = parts.matches() ? scaleOfUnit.applyAsLong(parts.group(2).toLowerCase(Locale.ROOT)) : 0;
        if (scale == 0) {
            throw new IllegalArgumentException(advice);
        }
        try {
            return new BigDecimal(parts.group(1))
                    .multiply(BigDecimal.valueOf(scale))
                    .longValueExact();
        } catch (ArithmeticException fractionOrOverflow) {
            throw new IllegalArgumentException(advice, fractionOrOverflow);
        }
    }
}
