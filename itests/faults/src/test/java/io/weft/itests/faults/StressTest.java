package io.weft.itests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the jcstress tests of the gate and the ring. {@code -Dstress.millis} is the time for each JVM configuration. */
@Tag("full")
class StressTest {
    @Test
    void noForbiddenOutcomeShows() throws Exception {
        Path folder = Files.createDirectories(Path.of("target", "jcstress"));
        File output = folder.resolve("output.txt").toFile();
        Process jcstress = new ProcessBuilder(
                        Child.JAVA,
                        "-cp",
                        Child.CLASS_PATH,
                        "org.openjdk.jcstress.Main",
                        "-c",
                        "2",
                        "-f",
                        "1",
                        "-fsm",
                        "1",
                        "-iters",
                        "1",
                        "-sc",
                        "false",
                        "-af",
                        "NONE",
                        "-v",
                        "-time",
                        System.getProperty("stress.millis", "2000"),
                        // Each ring under test is a mapping of its own.
                        "-strideSize",
                        "64",
                        "-strideCount",
                        "4",
                        "-jvmArgs",
                        "-XX:+UseSerialGC")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output)
                .start();
        try {
            assertThat(jcstress.waitFor(14, TimeUnit.MINUTES))
                    .as("it ends; see " + output)
                    .isTrue();
        } finally {
            jcstress.descendants().forEach(ProcessHandle::destroyForcibly);
            jcstress.destroyForcibly();
        }
        assertThat(jcstress.exitValue()).as("the status; see " + output).isZero();
        assertThat(Files.readString(output.toPath())
                        .lines()
                        .filter(line -> line.contains("[OK]"))
                        .collect(Collectors.joining("\n")))
                .contains(
                        "GateStress.Exclusion",
                        "GateStress.SwapExclusion",
                        "RingStress.Publication",
                        "RingStress.WakeUp");
    }
}
