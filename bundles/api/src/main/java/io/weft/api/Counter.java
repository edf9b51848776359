package io.weft.api;

import java.time.Duration;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Counts operations that succeeded and operations that failed, whether or not they make completions. It is ready, as a
 * {@link Waitable}, when either count has changed since {@link #value} was last called. Thread-safe.
 */
@ProviderType
public interface Counter extends Waitable {
    /** Makes progress, and returns the successes. */
    long value();

    long errors();

    void add(long successes);

    void set(long successes);

    /**
     * Sleeps until the successes reach the threshold.
     *
     * @return false if the time ran out, or an operation failed, first
     */
    boolean await(long threshold, Duration timeout) throws InterruptedException;
}
