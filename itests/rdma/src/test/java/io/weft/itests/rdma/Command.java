package io.weft.itests.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Runs a program to its end. */
final class Command {
    /** What it wrote to either stream, and how it ended. */
    record Outcome(int status, String output) {
        String ofSuccess() {
            assertThat(status).as(output).isZero();
            return output;
        }
    }

    private Command() {}

    static Outcome run(Path folder, List<String> words) throws IOException, InterruptedException {
        Path output = Files.createTempFile(folder, "output", ".txt");
        Process process = new ProcessBuilder(words)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            return new Outcome(process.waitFor(), Files.readString(output));
        } finally {
            process.destroy();
        }
    }
}
