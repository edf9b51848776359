package io.weft.spi;

import io.weft.api.Failure;
import org.jspecify.annotations.Nullable;

/**
 * An operation on its way out, lent to a {@link Channel} by the subclass's owner. Used under the gate.
 *
 * <p>A write is complete only once the target has accepted it, where the wire can tell.
 */
public abstract class Outbound extends Header {
    /**
     * The header's length in bytes; for an atomic, operands and then comparands. An injected payload moves to other
     * storage when {@code send} returns, so remember positions in it, not buffers or addresses.
     */
    public final Segments payload = new Segments();

    /** Where a read, or an atomic that fetches, puts its bytes. */
    public final Segments result = new Segments();

    /** Why it failed; null when it is sent, and on success. */
    public @Nullable Failure failure;

    /** For the channel that holds it: the next in a queue. */
    public @Nullable Outbound next;

    /** For the channel that holds it: how far it has got. */
    public int progress;

    /** Gives it back to its owner: a success, unless {@link #failure} is set. */
    public abstract void complete();

    public final void fail(Failure cause) {
        failure = cause;
        complete();
    }
}
