package io.weft.api.stream;

import java.time.Duration;

/** The deadline of one blocking call, from a socket's timeout. Immutable. */
final class Patience {
    static final Duration FOREVER = Duration.ofSeconds(Long.MAX_VALUE);

    private static final Patience ENDLESS = new Patience(0);

    private final long start = System.nanoTime();
    private final int millis;

    private Patience(int millis) {
        this.millis = millis;
    }

    /** Starts now. As for sockets, 0 means no limit. */
    static Patience of(int millis) {
        return millis == 0 ? ENDLESS : new Patience(millis);
    }

    Duration left() {
        return millis == 0 ? FOREVER : Duration.ofMillis(millis).minusNanos(System.nanoTime() - start);
    }
}
