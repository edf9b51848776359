package io.weft.itests.enterprise;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.testing.Command;
import io.weft.testing.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A process of the test's own, which can be typed into. */
final class Console extends Program {
    static final Path ROOT = Path.of("../..").toAbsolutePath().normalize();

    private int questions;

    /** Runs in a folder that is also its user's home. */
    Console(Path folder, Path jdk, List<?> command) {
        super(command(folder, jdk, command));
    }

    private static Command command(Path folder, Path jdk, List<?> words) {
        return Command.of(words)
                .in(folder)
                .with(Map.of(
                        "JAVA_HOME",
                        jdk.toString(),
                        "JAVA_OPTS",
                        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.home=" + folder,
                        "MAVEN_OPTS",
                        "-XX:TieredStopAtLevel=1"));
    }

    /** Runs a command that must succeed, and returns what it printed. */
    static String run(Path folder, Object... words) {
        return command(folder, Command.JDK, List.of(words)).run();
    }

    /** The one file of a module's build whose name matches. */
    static Path built(String module, String pattern) throws IOException {
        try (Stream<Path> files = Files.list(ROOT.resolve(module).resolve("target"))) {
            List<Path> found = files.filter(
                            file -> file.getFileName().toString().matches(pattern))
                    .toList();
            assertThat(found).as(pattern).hasSize(1);
            return found.get(0);
        }
    }

    String output() {
        return outputFrom(0);
    }

    /** Cleans only what is asked for, since a wait looks each millisecond, also beside a benchmark. */
    private String outputFrom(int start) {
        return out().substring(start).replaceAll("\\e\\[[0-9;?]*[A-Za-z]|\r", "");
    }

    /** Types a line into a shell, and returns what that printed. */
    String ask(String line) throws Exception {
        int start = out().length();
        int number = ++questions;
        tell(line);
        tell("echo 'answered' " + number);
        return await(() -> outputFrom(start), said -> said.contains("answered " + number + "\n"));
    }

    /** Asks until the answer has a match. */
    String askUntil(String line, String pattern) throws Exception {
        return await(() -> ask(line), Pattern.compile(pattern).asPredicate());
    }

    /** Ends its input, on which a shell stops. */
    @Override
    public void close() {
        try {
            endInput();
            process()
                    .onExit()
                    .completeOnTimeout(process(), 30, TimeUnit.SECONDS)
                    .join();
        } finally {
            kill();
        }
    }
}
