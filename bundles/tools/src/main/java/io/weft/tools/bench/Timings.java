package io.weft.tools.bench;

import java.util.Arrays;

/** What the leader measured in one round. Not thread-safe. */
final class Timings {
    /** The most operations that can be timed one by one. */
    static final int MAX_SAMPLES = 20_000_000;

    private final int[] samples;
    private int sampled;
    private long streamNs;

    Timings(int capacity) {
        samples = new int[capacity];
    }

    void reset() {
        sampled = 0;
        streamNs = 0;
    }

    void addLatency(long nanos) {
        samples[sampled++] = (int) Math.min(nanos, Integer.MAX_VALUE);
    }

    boolean hasLatencies() {
        return sampled > 0;
    }

    int percentile(int percent) {
        Arrays.sort(samples, 0, sampled);
        return samples[(int) ((long) sampled * percent / 100)];
    }

    /** The time of all the round's operations, when they overlap; 0 if they did not. */
    long streamNs() {
        return streamNs;
    }

    void streamNs(long nanos) {
        streamNs = nanos;
    }
}
