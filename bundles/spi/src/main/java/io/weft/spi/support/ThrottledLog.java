package io.weft.spi.support;

import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Warnings that a peer can provoke: at most one line a second, which counts those left out. Thread-safe. */
public final class ThrottledLog {
    private static final long INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Logger log;
    private long nextNanos = System.nanoTime();
    private long suppressed;

    public ThrottledLog(Class<?> source) {
        log = LoggerFactory.getLogger(source.getName());
    }

    public synchronized void warn(String message) {
        long now = System.nanoTime();
        if (now - nextNanos < 0) {
            suppressed++;
            return;
        }
        log.warn("{}{}", Protocol.printable(message), suppressed == 0 ? "" : " (and " + suppressed + " more before)");
        suppressed = 0;
        nextNanos = now + INTERVAL_NANOS;
    }
}
