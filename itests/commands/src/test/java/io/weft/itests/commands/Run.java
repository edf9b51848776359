package io.weft.itests.commands;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;

/** One process of a command, whose output goes to files. */
final class Run {
    private static final Duration PATIENCE = Duration.ofMinutes(4);

    private final Process process;
    private final Path out;
    private final Path err;

    Run(ProcessBuilder builder, Path logs) throws IOException {
        out = Files.createTempFile(logs, "out", ".txt");
        err = Files.createTempFile(logs, "err", ".txt");
        process =
                builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    }

    Process process() {
        return process;
    }

    String out() {
        return read(out);
    }

    String err() {
        return read(err);
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    int status() throws InterruptedException {
        assertThat(process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS))
                .as("ended: %s", this)
                .isTrue();
        return process.exitValue();
    }

    Run exitsWith(int status) throws InterruptedException {
        assertThat(status()).as("%s", this).isEqualTo(status);
        assertThat(err()).as("no stack trace").doesNotContain("\tat ");
        return this;
    }

    /** Expects a failure that names its cause, and no result. */
    void failsWith(int status, String cause) throws InterruptedException {
        assertThat(exitsWith(status).err()).contains(cause);
        assertThat(out()).isEmpty();
    }

    JsonObject json() throws InterruptedException {
        assertThat(exitsWith(0).out()).hasLineCount(1);
        return JsonParser.parseString(out()).getAsJsonObject();
    }

    /** The address that it says it listens on. */
    String address() throws InterruptedException {
        Pattern line = Pattern.compile("listening on (\\S+)\n");
        await(() -> line.matcher(err()).find());
        return line.matcher(err()).results().findFirst().orElseThrow().group(1);
    }

    void type(String line) throws IOException {
        process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
        process.getOutputStream().flush();
    }

    /** Waits for a condition that can hold only while it runs. */
    void await(BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            boolean ended = process.waitFor(20, TimeUnit.MILLISECONDS);
            if (ended || System.nanoTime() - deadline > 0) {
                assertThat(condition.getAsBoolean()).as("%s", this).isTrue();
            }
        }
    }

    @Override
    public String toString() {
        return "standard output:\n" + out() + "standard error:\n" + err();
    }
}
