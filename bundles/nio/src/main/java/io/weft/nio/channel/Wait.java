package io.weft.nio.channel;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.channels.Channel;
import java.nio.channels.ClosedByInterruptException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The time that one blocking call has, and what an interrupt does to it. Immutable. */
final class Wait {
    static final Wait ENDLESS = new Wait(0);

    private static final Duration FOREVER = Duration.ofDays(365_000);

    private final long start = System.nanoTime();
    private final int millis;

    private Wait(int millis) {
        this.millis = millis;
    }

    /** Starts now. As for sockets, 0 is no limit. */
    static Wait of(int millis) {
        return millis == 0 ? ENDLESS : new Wait(millis);
    }

    /** At least 1, or 0 for no limit. It throws once the time is up. */
    int millisLeft(String operation) throws SocketTimeoutException {
        long left = millis == 0 ? 0 : millis - TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
        if (millis != 0 && left <= 0) {
            throw new SocketTimeoutException(operation + " timed out");
        }
        return (int) left;
    }

    Duration left(String operation) throws SocketTimeoutException {
        return millis == 0 ? FOREVER : Duration.ofMillis(millisLeft(operation));
    }

    /** One with half of the time that this one was given. */
    Wait half() {
        return of(millis - millis / 2);
    }

    static void checkInterrupt() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    static ClosedByInterruptException closeByInterrupt(Channel channel) throws IOException {
        try {
            channel.close();
        } finally {
            Thread.currentThread().interrupt();
        }
        return new ClosedByInterruptException();
    }
}
