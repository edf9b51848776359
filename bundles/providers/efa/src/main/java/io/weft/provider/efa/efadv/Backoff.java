package io.weft.provider.efa.efadv;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** How long to leave a peer alone that has no receive posted: briefly at first, then twice as long each time. */
final class Backoff {
    private static final long SHORTEST_FIRST = TimeUnit.MICROSECONDS.toNanos(40);
    private static final long LONGEST_FIRST = TimeUnit.MICROSECONDS.toNanos(120);

    private final long limit;
    private long last;

    Backoff(Duration limit) {
        this.limit = limit.toNanos();
    }

    /** The first wait is random, so that many senders do not return together. */
    long next() {
        long wanted = last == 0 ? ThreadLocalRandom.current().nextLong(SHORTEST_FIRST, LONGEST_FIRST) : 2 * last;
        last = Math.min(limit, wanted);
        return last;
    }

    void reset() {
        last = 0;
    }
}
