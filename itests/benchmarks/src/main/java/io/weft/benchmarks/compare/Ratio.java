package io.weft.benchmarks.compare;

import io.weft.benchmarks.Program;
import io.weft.benchmarks.Samples;
import io.weft.benchmarks.Script;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code ratio} command. Not thread-safe. */
@Command(
        name = "ratio",
        description = "Run two shell commands in turn, and print the median of A / B for one key of their JSON.",
        footer = {
            "%nExample:",
            "  ratio p50_ns './weft bench pingpong -p shm -n 500000 --json' \\",
            "    'itests/benchmarks/yardstick libfabric-shm pingpong 8 500000'"
        })
public final class Ratio extends Script {
    @Parameters(index = "0", paramLabel = "KEY", description = "Such as p50_ns, p99_ns, msgs_per_s or mb_per_s.")
    String key = "";

    @Parameters(index = "1", paramLabel = "A", description = "The numerator's command.")
    String first = "";

    @Parameters(index = "2", paramLabel = "B", description = "The denominator's command.")
    String second = "";

    @Option(names = "--rounds", paramLabel = "N", description = "Runs of each command; 7 by default.")
    int rounds = 7;

    @Option(names = "--at-most", paramLabel = "RATIO", description = "Fail above this.")
    double most = Double.POSITIVE_INFINITY;

    @Option(names = "--at-least", paramLabel = "RATIO", description = "Fail below this.")
    double least;

    public static void main(String[] arguments) {
        new Ratio().exitAfter(arguments);
    }

    @Override
    protected boolean run() throws IOException, InterruptedException {
        require(rounds > 0, "--rounds is at least 1");
        var firsts = new Samples();
        var seconds = new Samples();
        var ratios = new Samples();
        for (int round = 0; round < rounds; round++) {
            double a = measure(first);
            double b = measure(second);
            firsts.add(a);
            seconds.add(b);
            ratios.add(a / b);
        }
        System.out.println(key + ": " + Samples.format(firsts.median()) + " against " + Samples.format(seconds.median())
                + ", ratio " + ratios.summary());
        return least <= ratios.median() && ratios.median() <= most;
    }

    private double measure(String command) throws IOException, InterruptedException {
        return Program.number(Program.lastResult(List.of("sh", "-c", command)), key);
    }
}
