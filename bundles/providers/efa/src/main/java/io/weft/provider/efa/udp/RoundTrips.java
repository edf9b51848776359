package io.weft.provider.efa.udp;

import java.util.concurrent.TimeUnit;

/** A path's measured round trip and the retransmission timeout that follows, after RFC 6298. Used under the gate. */
final class RoundTrips {
    private static final long FIRST_TIMEOUT = TimeUnit.MILLISECONDS.toNanos(20);

    /** Covers a peer that leaves its acknowledgement to core's thread, which steps in after a millisecond or two. */
    private static final long LEAST_MARGIN = TimeUnit.MILLISECONDS.toNanos(4);

    private static final long LONGEST_TIMEOUT = TimeUnit.SECONDS.toNanos(1);
    private static final int MOST_DOUBLINGS = 10;

    private long smoothed;
    private long variation;

    void measured(long nanos) {
        if (smoothed == 0) {
            smoothed = nanos;
            variation = nanos / 2;
        } else {
            variation += (Math.abs(smoothed - nanos) - variation) / 4;
            smoothed += (nanos - smoothed) / 8;
        }
    }

    long smoothed() {
        return smoothed;
    }

    /** How long to wait for an acknowledgement, after so many waits in vain. */
    long timeout(int missed) {
        long first = smoothed == 0 ? FIRST_TIMEOUT : smoothed + Math.max(LEAST_MARGIN, 4 * variation);
        return Math.min(LONGEST_TIMEOUT, first << Math.min(missed, MOST_DOUBLINGS));
    }
}
