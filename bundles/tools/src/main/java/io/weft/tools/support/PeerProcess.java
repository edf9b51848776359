package io.weft.tools.support;

import io.weft.api.Address;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * A second container, in a child process on the same JVM, spoken to in lines on its standard streams. The child ends
 * when its input does, so it never outlives this process. Thread-safe.
 */
public final class PeerProcess implements AutoCloseable {
    /** Starts the line in which the child gives its address. */
    public static final String LISTENING = "listening";

    private static final Duration ANSWER_LIMIT = Duration.ofMinutes(2);
    private static final Duration EXIT_LIMIT = Duration.ofSeconds(20);
    private static final int MAX_UNREAD_LINES = 1024;

    private final Process process;
    private final Writer input;
    private final BlockingQueue<Optional<String>> lines = new ArrayBlockingQueue<>(MAX_UNREAD_LINES);

    /** Runs the subcommand with {@code --child}, this side's provider and settings, and any more options. */
    public PeerProcess(Container container, String subcommand, FabricOptions fabric, List<String> more)
            throws IOException {
        String weft = container.home().resolve("bin/weft").toString();
        List<String> command = new ArrayList<>(List.of(weft, subcommand, "--child"));
        command.addAll(fabric.arguments());
        command.addAll(more);
        var builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        process = builder.start();
        input = process.outputWriter();
        startDaemon("weft-peer-output", () -> {
            process.inputReader().lines().forEach(line -> lines.offer(Optional.of(line)));
            lines.offer(Optional.empty());
        });
    }

    /** In the child: hands each line of the parent's to the handler, and interrupts this thread after the last. */
    public static void followParent(Consumer<String> handler) {
        Thread command = Thread.currentThread();
        var parent = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        startDaemon("weft-parent-input", () -> {
            try {
                parent.lines().forEach(handler);
            } finally {
                command.interrupt();
            }
        });
    }

    private static void startDaemon(String name, Runnable work) {
        var thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    public long pid() {
        return process.pid();
    }

    public void writeLine(String line) throws IOException {
        input.write(line + "\n");
        input.flush();
    }

    /** The rest of the next line that starts with the word. The JVM prints others, if its options say so. */
    public String await(String word) throws InterruptedException {
        while (true) {
            Optional<String> next = lines.poll(ANSWER_LIMIT.toMillis(), TimeUnit.MILLISECONDS);
            if (next == null) {
                throw new CommandFailure("the second container was silent for " + ANSWER_LIMIT.toSeconds() + " s");
            }
            String line = next.orElseThrow(() -> new CommandFailure("the second container ended early"));
            if (line.startsWith(word + " ")) {
                return line.substring(word.length() + 1);
            }
        }
    }

    public Address awaitAddress() throws InterruptedException {
        return Address.parse(await(LISTENING));
    }

    /** Waits for the child to end by itself, which it must do with success. */
    public void join() throws InterruptedException {
        if (!process.waitFor(ANSWER_LIMIT.toMillis(), TimeUnit.MILLISECONDS) || process.exitValue() != 0) {
            throw new CommandFailure("the second container failed");
        }
    }

    @Override
    public void close() throws IOException {
        try {
            input.close();
            process.waitFor(EXIT_LIMIT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        } finally {
            process.toHandle().destroy();
        }
    }
}
