package io.weft.benchmarks.flatness;

import io.weft.benchmarks.Samples;
import java.util.List;

/**
 * How a ping-pong fared that had to compete for the CPUs. Immutable.
 *
 * @param trips how many round trips it made
 * @param longestGapNs the longest time without one
 */
record Rally(long trips, long longestGapNs) {
    static final int LENGTH_MS = 2000;

    private static final int GAP_LIMIT_MS = 500;
    private static final long TAG = 1;
    private static final long LAST = -1;

    /** Plays from one time to another, on {@link System#nanoTime}. A late start counts as a gap. */
    static Rally lead(Station station, long peer, boolean sleeping, long start, long end) throws InterruptedException {
        long trips = 0;
        long longestGap = 0;
        long last = start;
        do {
            trip(station, peer, sleeping, trips++);
            long now = System.nanoTime();
            longestGap = Math.max(longestGap, now - last);
            last = now;
        } while (last < end);
        trip(station, peer, sleeping, LAST);
        return new Rally(trips, longestGap);
    }

    private static void trip(Station station, long peer, boolean sleeping, long number) throws InterruptedException {
        station.post(TAG);
        station.send(peer, TAG, number);
        long echo = sleeping ? station.sleep() : station.spin();
        if (echo != number) {
            throw new IllegalStateException("sent " + number + ", but " + echo + " came back");
        }
    }

    /** Returns every message until the leader's last. */
    static void echo(Station station, boolean sleeping) throws InterruptedException {
        long number;
        do {
            station.post(TAG);
            number = sleeping ? station.sleep() : station.spin();
            station.send(station.sender(), TAG, number);
        } while (number != LAST);
    }

    /** Progress is steady if no pair stood still for long. */
    static Figure judge(String what, List<Rally> rallies, long lengthMs) {
        var rates = new Samples();
        rallies.forEach(rally -> rates.add(rally.trips * 1e3 / lengthMs));
        long longestGap = rallies.stream().mapToLong(Rally::longestGapNs).max().orElseThrow();
        return new Figure(
                what + ": longest stall",
                "round trips a second for each pair: " + rates.summary(),
                longestGap / 1e6,
                GAP_LIMIT_MS,
                "ms");
    }
}
