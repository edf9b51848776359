package io.weft.api;

import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamOptions;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A peer's wish to connect, to be answered once. It is rejected after the setting {@code connect.timeout}, and then an
 * answer throws {@code CLOSED}. Thread-safe.
 */
@ProviderType
public interface ConnectionRequest {
    PassiveEndpoint listener();

    Address peer();

    /** A copy of what the peer gave to {@link Domain#connect}. */
    byte[] data();

    /** Accepts, with an endpoint on the listener's domain, which then gets {@link Event.Connected}. */
    Endpoint accept(byte[] data, EndpointOptions options);

    /** Accepts on a domain that was found for {@link EndpointType#STREAM}. If this fails, the peer is rejected. */
    StreamEndpoint acceptStream(byte[] data, StreamOptions options);

    /** Rejects. The peer gets {@link Event.ConnectionFailed} with the code {@code REJECTED} and the data. */
    void reject(byte[] data);
}
