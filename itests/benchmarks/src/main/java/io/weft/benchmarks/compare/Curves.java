package io.weft.benchmarks.compare;

import io.weft.benchmarks.Samples;
import io.weft.benchmarks.Table;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One figure of several contenders over the sizes from 8 B to 4 MiB. Immutable.
 *
 * @param name the name of its file
 * @param title its heading
 * @param metric the figure
 * @param contenders a curve for each
 */
record Curves(String name, String title, Metric metric, List<Contender> contenders) {
    private static final List<Integer> SIZES = List.of(8, 128, 2 << 10, 16 << 10, 128 << 10, 1 << 20, 4 << 20);
    private static final List<Contender> MEMORY =
            List.of(Contender.SHM, Contender.LINK, Contender.LIBFABRIC_SHM, Contender.AERON, Contender.JUCX_SHM);
    private static final List<Contender> NETWORK =
            List.of(Contender.TCP, Contender.SOCKET, Contender.LIBFABRIC_TCP, Contender.NETTY, Contender.JUCX_TCP);

    static final List<Curves> ALL = List.of(
            new Curves("shm-latency", "Shared memory: median latency one way", Metric.P50_NS, MEMORY),
            new Curves("shm-bandwidth", "Shared memory: bandwidth of a stream", Metric.MB_PER_S, MEMORY),
            new Curves("tcp-latency", "TCP on loopback: median latency one way", Metric.P50_NS, NETWORK),
            new Curves("tcp-bandwidth", "TCP on loopback: bandwidth of a stream", Metric.MB_PER_S, NETWORK));

    /** Prints the figures and draws them. Returns whether every run worked; one that failed has no point. */
    boolean draw(Runs runs, int rounds, Path folder) throws IOException, InterruptedException {
        SIZES.forEach(size -> contenders.forEach(contender -> runs.add(contender, new Work(metric, size))));
        boolean complete = runs.run(rounds);
        var chart =
                new Chart(title + (metric.isTime() ? " (lower is better)" : " (higher is better)"), SIZES, this::text);
        var table = new Table(Stream.concat(
                        Stream.of(title + (metric.isTime() ? ", in ns" : ", in MB/s") + " (`cacheline`)"),
                        SIZES.stream().map(Work::sizeText))
                .toList());
        for (Contender contender : contenders) {
            Map<Integer, Double> points = new TreeMap<>();
            List<String> cells = new ArrayList<>(List.of(contender.label()));
            for (int size : SIZES) {
                var work = new Work(metric, size);
                if (runs.hasFailed(contender, work)) {
                    cells.add("**failed to run**");
                    continue;
                }
                double figure = figure(runs, contender, work);
                points.put(size, figure);
                cells.add(Samples.format(figure)
                        + runs.of(contender, work).stream()
                                .map(run -> Samples.format(run.cacheLineNs()))
                                .collect(Collectors.joining(", ", " (", ")")));
            }
            table.row(cells);
            chart.add(contender.label(), contender.isWeft(), points);
        }
        Files.writeString(Files.createDirectories(folder).resolve(name + ".svg"), chart.toSvg());
        return complete;
    }

    private String text(double figure) {
        List<String> units = metric.isTime() ? List.of("ns", "µs", "ms") : List.of("MB/s", "GB/s", "TB/s");
        int unit = figure >= 1e6 ? 2 : figure >= 1e3 ? 1 : 0;
        return Samples.format(figure / Math.pow(1e3, unit)) + " " + units.get(unit);
    }

    /** Bandwidth comes from the rate, since the yardsticks round theirs to whole megabytes. */
    private double figure(Runs runs, Contender contender, Work work) {
        return metric.isTime()
                ? runs.median(contender, work, metric.key())
                : runs.median(contender, work, Metric.MSGS_PER_S.key()) * work.size() / 1e6;
    }
}
