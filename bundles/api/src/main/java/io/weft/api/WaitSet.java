package io.weft.api;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/** One wait over several handles, at most 4,096, of any domains. A closed handle leaves the set. Thread-safe. */
@ProviderType
public interface WaitSet extends Handle {
    void add(Waitable member);

    void remove(Waitable member);

    /** Makes progress, and tells whether sleeping is safe: true if no member is ready. */
    boolean tryWait();

    /**
     * Sleeps until a member is ready. Members that stay ready are returned in turn.
     *
     * @return that member; null if the time ran out or {@link #wakeUp} was called
     */
    @Nullable
    Waitable await(Duration timeout) throws InterruptedException;

    /** Ends the wait in progress, or else the next one. */
    void wakeUp();
}
