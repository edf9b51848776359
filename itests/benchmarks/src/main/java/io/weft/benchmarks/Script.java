package io.weft.benchmarks;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A command of the suite. It exits with 1 if a limit is missed or a run fails, and 2 on wrong usage. Not thread-safe. */
public abstract class Script implements Callable<Integer> {
    @Spec
    @Nullable
    CommandSpec spec;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    /** Returns whether everything holds. */
    protected abstract boolean run() throws IOException, InterruptedException;

    @Override
    public final Integer call() throws InterruptedException {
        try {
            return run() ? 0 : 1;
        } catch (IOException failure) {
            System.err.println(failure.getMessage());
            return 1;
        }
    }

    protected final void exitAfter(String[] arguments) {
        // An interrupted command must leave no spinning benchmark behind.
        Runtime.getRuntime()
                .addShutdownHook(
                        new Thread(() -> ProcessHandle.current().descendants().forEach(ProcessHandle::destroy)));
        System.exit(new CommandLine(this).setUsageHelpWidth(110).execute(arguments));
    }

    protected final void require(boolean usage, String complaint) {
        if (!usage) {
            throw new ParameterException(Objects.requireNonNull(spec).commandLine(), complaint);
        }
    }

    /** Those whose name has a match for the pattern, of which there must be one. */
    protected final <T> List<T> select(List<T> all, Function<T, String> name, Pattern pattern) {
        Pattern anyCase = Pattern.compile(pattern.pattern(), Pattern.CASE_INSENSITIVE);
        List<T> chosen = all.stream()
                .filter(each -> anyCase.matcher(name.apply(each)).find())
                .toList();
        require(!chosen.isEmpty(), "nothing matches '" + pattern + "'; see --list");
        return chosen;
    }
}
