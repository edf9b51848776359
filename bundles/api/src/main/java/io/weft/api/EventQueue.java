package io.weft.api;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Where connections and endpoints report changes. It is ready, as a {@link Waitable}, when it holds an event. It keeps
 * the newest 4,096 events about peers and routes, and every other event. Thread-safe.
 */
@ProviderType
public interface EventQueue extends Waitable {
    /** Takes the oldest event, after making progress if there is none; null if there is still none. */
    @Nullable
    Event poll();

    /** As {@link #poll()}, but sleeps until there is an event; null if the time runs out. */
    @Nullable
    Event poll(Duration timeout) throws InterruptedException;
}
