package io.weft.itests.commands;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DemoTest extends CommandTestBase {
    @Test
    void movesTheJdksModulesOnShmAndTcpAndThenThroughThreeSwaps() throws Exception {
        String sha256 = sha256(Path.of(System.getProperty("java.home"), "lib", "modules"));

        jvmOptions = "";

        Run run = weft("demo").exitsWith(0);

        assertThat(run.out())
                .containsPattern("sender +process \\d+ found .*shm")
                .containsPattern("receiver +process \\d+ found .*tcp")
                .containsSubsequence(
                        "On shm",
                        "received  SHA-256 " + sha256,
                        "On tcp",
                        "received  SHA-256 " + sha256,
                        "On link",
                        "traffic on shm",
                        "upgrade shm",
                        "(swap 1)",
                        "remove shm",
                        "traffic on tcp",
                        "(swap 2)",
                        "reinstall shm",
                        "traffic on shm",
                        "(swap 3)",
                        "received  SHA-256 " + sha256,
                        "3 swaps, 0 lost, 0 duplicated, 0 reordered");
        assertThat(run.err()).isEmpty();
        assertThat(temporary).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource({
        "-p link --swaps 8, 3000001, 8",
        "--swaps 2, 0, 2",
        "-p tcp, 100, 0",
        "-p gni, 3000001, 0",
        "-p rstream:tcp, 3000001, 0"
    })
    void reportsWhatTheReceiverCounted(String arguments, int size, int swaps) throws Exception {
        Path file = randomFile("a file", size);

        JsonObject result = weft("demo --json " + arguments, file).json();

        assertThat(result.get("bytes").getAsInt()).isEqualTo(size);
        assertThat(result.get("sha256_sent").getAsString()).isEqualTo(sha256(file));
        assertThat(result.get("sha256_received").getAsString()).isEqualTo(sha256(file));
        assertThat(result.get("swaps").getAsInt()).isEqualTo(swaps);
        assertThat(List.of("lost", "duplicated", "reordered"))
                .allMatch(key -> result.get(key).getAsLong() == 0);
        assertThat(result.get("max_pause_ms").getAsDouble()).isGreaterThanOrEqualTo(swaps > 0 ? 0.1 : 0);
    }

    @Test
    void refusesWhatCannotWork() throws Exception {
        weft("demo -p shm --swaps 2").failsWith(2, "only link");
        weft("demo absent").failsWith(1, "absent: no such file");
        weft("demo --json -p pigeon").failsWith(1, "pigeon");
    }
}
