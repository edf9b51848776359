package io.weft.itests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/**
 * Runs each fuzzer under Jazzer, in a network namespace that has only loopback: a fixed number of inputs, or for
 * {@code -Dfuzz.seconds}. The output, the corpus and any input that fails are left in {@code target/fuzz}.
 */
class FuzzTest {
    private static final int FIRST_INPUTS = 100;
    private static final int BRIEF_RUNS = 400;
    private static final int SECONDS = Integer.getInteger("fuzz.seconds", 0);
    private static final int SEED = Integer.getInteger("fuzz.seed", 1);

    private static void fuzz(Class<?> fuzzer) throws Exception {
        Path folder = Path.of("target", "fuzz", fuzzer.getSimpleName());
        Path corpus = Files.createDirectories(folder.resolve("corpus"));
        for (int input = 1; input <= FIRST_INPUTS; input++) {
            Files.write(
                    corpus.resolve("seed-" + input), Station.content((long) SEED * FIRST_INPUTS + input, 4 * input));
        }
        File output = folder.resolve("output.txt").toFile();
        Process jazzer = new ProcessBuilder(
                        "unshare",
                        "--map-root-user",
                        "--net",
                        "sh",
                        "-ec",
                        "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up; exec \"$@\"",
                        "sh",
                        Child.JAVA,
                        "-Xmx512m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        Child.CLASS_PATH,
                        "com.code_intelligence.jazzer.Jazzer",
                        "--target_class=" + fuzzer.getName(),
                        "--instrumentation_includes=io.weft.**",
                        "--custom_hook_includes=io.weft.**",
                        // It reports every connection, and the fuzzers make one for each input.
                        "--disabled_hooks=com.code_intelligence.jazzer.sanitizers.ServerSideRequestForgery",
                        "-seed=" + SEED,
                        "-max_len=512",
                        "-timeout=120",
                        SECONDS > 0 ? "-max_total_time=" + SECONDS : "-runs=" + BRIEF_RUNS,
                        "corpus")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output)
                .start();
        try {
            assertThat(jazzer.waitFor(SECONDS + 280L, TimeUnit.SECONDS))
                    .as("it ends; see " + output)
                    .isTrue();
        } finally {
            jazzer.destroyForcibly();
        }
        List<String> lines = Files.readAllLines(output.toPath(), StandardCharsets.ISO_8859_1);
        List<String> end = lines.subList(Math.max(0, lines.size() - 60), lines.size());
        assertThat(jazzer.exitValue()).as(String.join("\n", end)).isZero();
        assertThat(lines).noneMatch(Child.ERROR.asPredicate()).anyMatch(line -> line.startsWith("Done "));
        end.stream()
                .filter(line -> line.startsWith("Done ") || line.contains("DONE"))
                .forEach(line -> System.out.println(fuzzer.getSimpleName() + ", seed " + SEED + ": " + line));
    }

    @Test
    void tcpSurvivesAnyFramesAndConnectionMessages() throws Exception {
        fuzz(TcpFuzzer.class);
    }

    @Test
    void linkSurvivesAnyFramesAndControlMessages() throws Exception {
        fuzz(io.weft.link.LinkFuzzer.class);
    }

    @Test
    void rstreamSurvivesAnyGreetingsAndCredits() throws Exception {
        fuzz(StreamFuzzer.class);
    }

    @Test
    void shmSurvivesAnyRingContents() throws Exception {
        fuzz(io.weft.provider.shm.RingFuzzer.class);
    }
}
