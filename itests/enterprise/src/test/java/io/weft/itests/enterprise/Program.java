package io.weft.itests.enterprise;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A process of the test's own, which can be typed into. */
final class Program implements AutoCloseable {
    static final Path ROOT = Path.of("../..").toAbsolutePath().normalize();
    static final Path JDK = Path.of(System.getProperty("java.home"));
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    private final Process process;
    private final Path output;
    private int questions;

    /** Runs in a folder that is also its user's home. */
    Program(Path folder, Path jdk, List<?> command) throws IOException {
        output = Files.createTempFile(folder, "output", ".txt");
        var builder = new ProcessBuilder(command.stream().map(Object::toString).toList());
        builder.environment().put("JAVA_HOME", jdk.toString());
        builder.environment().put("JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.home=" + folder);
        builder.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1");
        process = builder.directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
    }

    /** Runs a command that must succeed, and returns what it printed. */
    static String run(Path folder, Object... command) throws Exception {
        try (var program = new Program(folder, JDK, List.of(command))) {
            assertThat(
                            program.process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                                    ? program.process.exitValue()
                                    : null)
                    .as("%s: %s", List.of(command), program.output())
                    .isZero();
            return program.output();
        }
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

    long pid() {
        return process.pid();
    }

    String output() throws IOException {
        return new String(Files.readAllBytes(output), StandardCharsets.UTF_8)
                .replaceAll("\\e\\[[0-9;?]*[A-Za-z]|\r", "");
    }

    void type(String line) throws IOException {
        process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
        process.getOutputStream().flush();
    }

    /** Types a line into a shell, and returns what that printed. */
    String ask(String line) throws Exception {
        int start = output().length();
        int number = ++questions;
        type(line);
        type("echo 'answered' " + number);
        await(this::output, all -> all.indexOf("answered " + number + "\n", start) >= 0);
        return output().substring(start);
    }

    /** Asks until the answer has a match. */
    String askUntil(String line, String pattern) throws Exception {
        return await(() -> ask(line), Pattern.compile(pattern).asPredicate());
    }

    <T> T await(Callable<T> reading, Predicate<T> wanted) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (long pause = 20; ; pause = Math.min(500, 2 * pause)) {
            T value = reading.call();
            if (wanted.test(value)) {
                return value;
            }
            assertThat(process.waitFor(pause, TimeUnit.MILLISECONDS) || System.nanoTime() - deadline > 0)
                    .as("it ended, or the time ran out, at: %s", value)
                    .isFalse();
        }
    }

    void kill() {
        List<ProcessHandle> all = Stream.concat(process.descendants(), Stream.of(process.toHandle()))
                .toList();
        all.forEach(ProcessHandle::destroyForcibly);
        process.onExit().join();
    }

    /** Ends its input, on which a shell stops. */
    @Override
    public void close() throws IOException {
        try {
            process.getOutputStream().close();
            process.onExit().completeOnTimeout(process, 30, TimeUnit.SECONDS).join();
        } finally {
            kill();
        }
    }
}
