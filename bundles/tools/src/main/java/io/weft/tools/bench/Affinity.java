package io.weft.tools.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Keeps this process on one CPU until it is closed, with util-linux's {@code taskset}. Not thread-safe. */
final class Affinity implements AutoCloseable {
    private static final String FIELD = "Cpus_allowed_list:";
    private static final int ATTEMPTS = 3;

    private @Nullable String original;

    /** The CPUs that this process may use. */
    static List<Integer> allowedCpus() throws IOException {
        List<Integer> cpus = new ArrayList<>();
        for (String range : allowedList().split(",", -1)) {
            String[] ends = range.split("-", -1);
            IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]))
                    .forEach(cpus::add);
        }
        return cpus;
    }

    private static String allowedList() throws IOException {
        for (String line : Files.readAllLines(Path.of("/proc/self/status"))) {
            if (line.startsWith(FIELD)) {
                return line.substring(FIELD.length()).strip();
            }
        }
        throw new IOException("the system does not say which CPUs a process may use");
    }

    void pin(int cpu) throws IOException, InterruptedException {
        String before = allowedList();
        set(Integer.toString(cpu));
        original = before;
    }

    private static void set(String cpus) throws IOException, InterruptedException {
        String pid = Long.toString(ProcessHandle.current().pid());
        // It fails if a thread ends while it works, as compiler threads do.
        for (int attempt = 1; ; attempt++) {
            Process taskset = new ProcessBuilder("taskset", "--all-tasks", "--pid", "--cpu-list", cpus, pid)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
            String complaint = taskset.errorReader().lines().collect(Collectors.joining(" "));
            if (taskset.waitFor() == 0) {
                return;
            } else if (attempt == ATTEMPTS) {
                throw new IOException(complaint);
            }
        }
    }

    @Override
    public void close() throws IOException {
        try {
            if (original != null) {
                set(original);
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }
}
