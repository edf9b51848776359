package io.weft.benchmarks;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Where the programs are, as the scripts in {@code itests/benchmarks} pass it on. Thread-safe. */
public final class Checkout {
    public static final Path ROOT = Path.of(Objects.requireNonNull(
            System.getProperty("benchmarks.root"), "start this with its script in itests/benchmarks"));

    private Checkout() {}

    /** A line of {@code weft bench} arguments as a command. It never rebuilds, so all rounds measure the same code. */
    public static List<String> bench(String arguments) {
        return command("features/container/target/home/bin/weft", "bench " + arguments + " --json");
    }

    /** A program of the checkout, with arguments that hold no spaces. */
    public static List<String> command(String program, String arguments) {
        return Stream.concat(Stream.of(ROOT.resolve(program).toString()), Stream.of(arguments.split(" ")))
                .toList();
    }
}
