package io.weft.benchmarks.flatness;

import io.weft.benchmarks.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * This process's memory, in KiB. The heap must be of a fixed size and touched in advance, so that it does not show in
 * the growth of resident memory. Immutable.
 *
 * @param heap live objects
 * @param own resident private memory
 * @param shared resident shared memory
 */
record Footprint(double heap, double own, double shared) {
    /** The last makes a full collection leave no dead objects in place. */
    static final List<String> JVM_OPTIONS =
            List.of("-Xms512m", "-Xmx512m", "-XX:+AlwaysPreTouch", "-XX:MarkSweepDeadRatio=0");

    static Footprint now() throws IOException {
        System.gc();
        long heap = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
        List<String> status = Files.readAllLines(Path.of("/proc/self/status"));
        return new Footprint(heap / 1024.0, field(status, "RssAnon:"), field(status, "RssShmem:"));
    }

    private static long field(List<String> status, String name) {
        return Long.parseLong(status.stream()
                .filter(line -> line.startsWith(name))
                .findFirst()
                .orElseThrow()
                .replaceAll("\\D", ""));
    }

    Footprint growthForEach(int count, Footprint before) {
        return new Footprint(
                (heap - before.heap) / count, (own - before.own) / count, (shared - before.shared) / count);
    }

    double total() {
        return heap + own + shared;
    }

    @Override
    public String toString() {
        return "heap " + Samples.format(heap) + ", native " + Samples.format(own) + ", shared " + Samples.format(shared)
                + " KiB";
    }
}
