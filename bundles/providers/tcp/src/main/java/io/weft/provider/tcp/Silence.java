package io.weft.provider.tcp;

import io.weft.spi.CommonSettings;
import io.weft.spi.Timer;
import java.time.Duration;

/**
 * Times a peer's silence in ticks, so that the data path reads no clock, and so that a pause of our own process counts
 * as one tick at most. Used under the gate.
 */
final class Silence {
    private static final int TICKS = 4;

    private final Duration timeout;
    private final Timer timer;
    private int ticksLeft;

    Silence(TcpDomain domain, Runnable tick) {
        timeout = domain.setting(CommonSettings.PEER_TIMEOUT);
        timer = domain.context.timer(tick);
    }

    boolean isTiming() {
        return timer.isScheduled();
    }

    /** Starts counting afresh. */
    void start() {
        ticksLeft = TICKS;
        timer.schedule(timeout.toNanos() / TICKS);
    }

    /** Counts a silent tick. False if it was the last. */
    boolean goOn() {
        if (--ticksLeft == 0) {
            return false;
        }
        timer.schedule(timeout.toNanos() / TICKS);
        return true;
    }

    String verdict() {
        return " was silent for peer.timeout, " + timeout.toMillis() + " ms";
    }

    void stop() {
        timer.cancel();
    }
}
