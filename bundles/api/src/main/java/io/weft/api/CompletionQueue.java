package io.weft.api;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Where operations end. Posting an operation reserves its place, so the queue never overflows. It is ready, as a
 * {@link Waitable}, when it holds a completion or an error. Thread-safe.
 */
@ProviderType
public interface CompletionQueue extends Waitable {
    /** Returned by {@link #poll} when the oldest entry is an error, to be taken with {@link #readError}. */
    int ERROR_AVAILABLE = -1;

    /** Makes a batch for {@link #poll} to fill, with room for 1 to 65,536 completions. It serves any queue. */
    Completions newBatch(int capacity);

    /**
     * Moves the oldest completions into the batch, after making progress unless they would fill it. It never blocks.
     *
     * @return how many, or {@link #ERROR_AVAILABLE}
     */
    int poll(Completions batch);

    /** As {@link #poll(Completions)}, but sleeps until there is something to return; 0 if the time runs out. */
    int poll(Completions batch, Duration timeout) throws InterruptedException;

    /** Takes the oldest error, or returns null if there is none. It never blocks. */
    @Nullable
    CompletionError readError();
}
