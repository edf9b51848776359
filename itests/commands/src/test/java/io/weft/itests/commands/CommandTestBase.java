package io.weft.itests.commands;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@code bin/weft} in a folder of the test's own, and ends whatever the test leaves running. */
abstract class CommandTestBase {
    static final Path ROOT = Path.of("../..").toAbsolutePath().normalize();
    static final Path HOME = ROOT.resolve("features/container/target/home");

    /** The working folder. */
    @TempDir
    Path work;

    /** The containers' temporary folder. */
    @TempDir
    Path temporary;

    @TempDir
    Path userHome;

    final Map<String, String> environment = new HashMap<>();

    /** Saves CPU time in short runs. Tests that move much data clear it. */
    String jvmOptions = "-XX:TieredStopAtLevel=1";

    private final List<Run> runs = new ArrayList<>();

    /** Arguments with spaces in them go in {@code more}. */
    Run weft(String words, Object... more) throws IOException {
        return start(HOME.resolve("bin/weft"), words, more);
    }

    Run start(Object program, String words, Object... more) throws IOException {
        List<String> command = new ArrayList<>(List.of(program.toString()));
        Stream.of(words.split(" ")).filter(word -> !word.isEmpty()).forEach(command::add);
        Stream.of(more).map(Object::toString).forEach(command::add);
        var builder = new ProcessBuilder(command).directory(work.toFile());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment()
                .put("JAVA_OPTS", jvmOptions + " -Djava.io.tmpdir=" + temporary + " -Duser.home=" + userHome);
        builder.environment().putAll(environment);
        var run = new Run(builder, userHome);
        runs.add(run);
        return run;
    }

    /** Sends a signal to a process that this test started. */
    static void signal(String name, ProcessHandle process) throws Exception {
        assertThat(new ProcessBuilder("bash", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    Path randomFile(String name, int size) throws IOException {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return Files.write(work.resolve(name), bytes);
    }

    static String sha256(Path file) throws Exception {
        return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(file)));
    }

    @AfterEach
    void endProcesses() throws InterruptedException {
        for (Run run : runs) {
            run.process().descendants().forEach(ProcessHandle::destroyForcibly);
            run.process().destroyForcibly().waitFor();
        }
    }
}
