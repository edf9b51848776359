package io.weft.spi;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * The receive queue of a provider that matches by itself. Core opens a channel to each address as it is inserted, so
 * that the provider can name it as a sender. Used under the gate.
 */
@ConsumerType
public interface OwnMatching {
    /** Takes a receive, or returns false if there is no room. It may complete the receive within the call. */
    boolean post(Receive receive);

    /** Tries to cancel a posted receive, which then fails with {@code CANCELED}, now or at a later poll. */
    boolean cancel(Receive receive);
}
