package io.weft.api;

import java.time.Duration;
import org.osgi.annotation.versioning.ProviderType;

/** A handle that a thread can sleep on, alone or in a {@link WaitSet}. Thread-safe. */
@ProviderType
public interface Waitable extends Handle {
    /**
     * Makes progress, then sleeps without using the CPU, until the handle is ready.
     *
     * @return false if the time ran out first
     */
    boolean await(Duration timeout) throws InterruptedException;
}
