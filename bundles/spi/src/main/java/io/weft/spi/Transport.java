package io.weft.spi;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ConsumerType;
import org.osgi.annotation.versioning.ProviderType;

/** A provider's connectionless endpoint. Its channels are closed before it is. Used under the gate. */
@ConsumerType
public interface Transport extends TransportEndpoint {
    /** Whoever opened the transport. */
    @ProviderType
    interface Owner {
        /**
         * A peer made contact. A peer may have several channels, as after crossed dials: the owner sends on one only.
         *
         * @return where its arrivals go; null if the owner has too many peers, and the provider drops this one
         */
        @Nullable
        Inbox accept(Address peer, Channel channel);
    }

    /**
     * Opens a channel to a peer that has none. It takes operations at once, and sends them when it is up. The inbox
     * hears of the outcome later, never from within this call.
     *
     * @throws WeftException if the attempt fails at once
     */
    Channel open(Address peer, Inbox inbox);

    /** Joins a multicast group, and returns what leaves it. */
    default Runnable join(Address group) {
        throw new WeftException(ErrorCode.UNSUPPORTED, "this provider has no multicast");
    }
}
