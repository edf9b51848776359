package io.weft.benchmarks.peers;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** One side of a peer's benchmark: its arguments, its rounds and its report. Not thread-safe. */
final class Run {
    private static final int SHORT_ROUNDS = 5;
    /** As many of the full count as {@code weft bench} runs at most. The last is measured. */
    static final int ROUNDS = SHORT_ROUNDS + 7;

    final boolean server;
    final boolean pingpong;
    final int size;
    final Path scratch;
    final long[] roundTripsNs;

    private final int count;
    private final int warmUpCount;

    /** The arguments are {@code server|client pingpong|stream SIZE COUNT FOLDER}. */
    Run(String[] arguments) {
        server = arguments[0].equals("server");
        pingpong = arguments[1].equals("pingpong");
        size = Integer.parseInt(arguments[2]);
        count = Integer.parseInt(arguments[3]);
        scratch = Path.of(arguments[4]);
        if (size < Long.BYTES || count < 1) {
            throw new IllegalArgumentException("SIZE is at least 8, for the sequence number, and COUNT at least 1");
        }
        warmUpCount = Math.max(1, count / SHORT_ROUNDS);
        roundTripsNs = new long[pingpong && !server ? count : 0];
    }

    int count(int round) {
        return round < SHORT_ROUNDS ? warmUpCount : count;
    }

    /** Lets the JIT compiler, which shares this pinned CPU, finish. The server wakes first. */
    void pause() {
        long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(server ? 100 : 160);
        for (long left; (left = end - System.nanoTime()) > 0; ) {
            LockSupport.parkNanos(left);
        }
    }

    /** Leaves a note for the other side, which never sees a part of it. */
    void publish(String name, byte[] content) throws IOException {
        Files.move(Files.write(scratch.resolve(name + ".part"), content), scratch.resolve(name));
    }

    boolean isPublished(String name) {
        return Files.exists(scratch.resolve(name));
    }

    byte[] await(String name) throws IOException, InterruptedException {
        while (!isPublished(name)) {
            Thread.sleep(10);
        }
        return Files.readAllBytes(scratch.resolve(name));
    }

    static void check(long got, long expected) {
        if (got != expected) {
            throw new IllegalStateException("got " + got + ", expected " + expected);
        }
    }

    void report(long elapsedNs) {
        if (pingpong) {
            Arrays.sort(roundTripsNs);
            System.out.printf(
                    Locale.ROOT,
                    "{\"size\":%d,\"p50_ns\":%d,\"p99_ns\":%d}%n",
                    size,
                    roundTripsNs[count / 2] / 2,
                    roundTripsNs[(int) (count * 0.99)] / 2);
        } else {
            double perSecond = count * 1e9 / elapsedNs;
            System.out.printf(
                    Locale.ROOT,
                    "{\"size\":%d,\"msgs_per_s\":%.0f,\"mb_per_s\":%.0f}%n",
                    size,
                    perSecond,
                    perSecond * size / 1e6);
        }
    }
}
