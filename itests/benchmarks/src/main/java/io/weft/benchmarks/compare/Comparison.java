package io.weft.benchmarks.compare;

import io.weft.benchmarks.Samples;
import io.weft.benchmarks.Table;
import io.weft.benchmarks.compare.Runs.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prints the table of ratios, and then each round's ratio with the cache line's time beside it. Not thread-safe. */
record Comparison(List<Row> rows, Runs runs, int rounds) {
    /** Returns whether every row ran and reached what it must. */
    boolean run() throws InterruptedException {
        for (Row row : rows) {
            runs.add(row.weft(), row.work());
            row.against().forEach(rival -> runs.add(rival, row.work()));
        }
        boolean holds = runs.run(rounds);
        var table = new Table(List.of(
                "Work", "Against", "Weft", "Peer", "Times as fast", "Weft / peer", "Must reach", "Goal", "Heap B/op"));
        for (Row row : rows) {
            if (ran(row)) {
                holds &= print(row, table);
            } else {
                table.row(List.of(row.subject(), row.rivals(), "", "", "", "**failed to run**", "", "", ""));
            }
        }
        printRounds();
        return holds;
    }

    private boolean ran(Row row) {
        return !runs.hasFailed(row.weft(), row.work())
                && row.against().stream().noneMatch(rival -> runs.hasFailed(rival, row.work()));
    }

    private boolean print(Row row, Table table) {
        Metric metric = row.work().metric();
        var theirs = new Samples();
        var ratios = new Samples();
        var speedUps = new Samples();
        for (int round = 0; round < rounds; round++) {
            theirs.add(bestRival(row, round).get(metric.key()));
            ratios.add(ratio(row, round));
            speedUps.add(metric.speedUp(ratio(row, round), 1));
        }
        double ratio = ratios.median();
        table.row(List.of(
                row.subject(),
                row.rivals(),
                Samples.format(runs.median(row.weft(), row.work(), metric.key())),
                Samples.format(theirs.median()),
                speedUps.summary(),
                ratios.summary(),
                verdict(metric, ratio, row.must(), "**missed**"),
                verdict(metric, ratio, row.goal(), "missed"),
                Samples.format(runs.median(row.weft(), row.work(), "alloc_bytes_per_op"))));
        return row.must() == null || metric.reaches(ratio, row.must());
    }

    private static String verdict(Metric metric, double ratio, @Nullable Double target, String missed) {
        if (target == null) {
            return "";
        }
        return (metric.isTime() ? "at most " : "at least ") + Samples.format(target) + ": "
                + (metric.reaches(ratio, target) ? "met" : missed);
    }

    private void printRounds() {
        System.out.println("\nEach round's ratio, and the `cacheline` figure in ns before Weft's run and the peer's:");
        var table = new Table(Stream.concat(
                        Stream.of("Work", "Against"),
                        IntStream.rangeClosed(1, rounds).mapToObj(round -> "Round " + round))
                .toList());
        for (Row row : rows.stream().filter(this::ran).toList()) {
            List<String> cells = new ArrayList<>(List.of(row.subject(), row.rivals()));
            for (int round = 0; round < rounds; round++) {
                cells.add(String.format(
                        Locale.ROOT,
                        "%s (%.0f, %.0f)",
                        Samples.format(ratio(row, round)),
                        runs.of(row.weft(), row.work()).get(round).cacheLineNs(),
                        bestRival(row, round).cacheLineNs()));
            }
            table.row(cells);
        }
    }

    private double ratio(Row row, int round) {
        String key = row.work().metric().key();
        return runs.of(row.weft(), row.work()).get(round).get(key)
                / bestRival(row, round).get(key);
    }

    private Outcome bestRival(Row row, int round) {
        Metric metric = row.work().metric();
        return row.against().stream()
                .map(rival -> runs.of(rival, row.work()).get(round))
                .reduce((best, next) -> metric.reaches(next.get(metric.key()), best.get(metric.key())) ? next : best)
                .orElseThrow();
    }
}
