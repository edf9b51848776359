package io.weft.benchmarks;

import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a benchmark to its end, and reads the lines of JSON that it prints. Thread-safe. */
public final class Program {
    private static final Duration LIMIT = Duration.ofMinutes(5);

    private Program() {}

    /**
     * Every result that it prints.
     *
     * @throws IOException if it fails, takes too long, or prints no result
     */
    public static List<JsonObject> results(List<String> command) throws IOException, InterruptedException {
        try {
            List<JsonObject> results = output(command).stream()
                    .filter(line -> line.startsWith("{"))
                    .map(line -> JsonParser.parseString(line).getAsJsonObject())
                    .toList();
            if (results.isEmpty()) {
                throw failure(command, "printed no line of JSON");
            }
            return results;
        } catch (JsonParseException malformed) {
            throw failure(command, "printed bad JSON: " + malformed.getMessage());
        }
    }

    public static JsonObject lastResult(List<String> command) throws IOException, InterruptedException {
        List<JsonObject> results = results(command);
        return results.get(results.size() - 1);
    }

    public static double number(JsonObject result, String key) throws IOException {
        if (!result.has(key)) {
            throw new IOException("there is no " + key + " in " + result);
        }
        return result.get(key).getAsDouble();
    }

    public static List<String> output(List<String> command) throws IOException, InterruptedException {
        // A file, since a pipe's reader would need a CPU while the benchmark has them all.
        Path output = Files.createTempFile("weft-benchmark", ".txt");
        try {
            Process process = new ProcessBuilder(command)
                    .redirectOutput(output.toFile())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            process.getOutputStream().close();
            if (!process.waitFor(LIMIT.toSeconds(), TimeUnit.SECONDS)) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly();
                throw failure(command, "did not end in " + LIMIT.toSeconds() + " s");
            } else if (process.exitValue() != 0) {
                throw failure(command, "ended with status " + process.exitValue());
            }
            return Files.readAllLines(output);
        } finally {
            Files.delete(output);
        }
    }

    private static IOException failure(List<String> command, String what) {
        return new IOException("`" + String.join(" ", command) + "` " + what);
    }
}
