package io.weft.spi;

import io.weft.api.Address;
import io.weft.api.stream.StreamOptions;
import org.osgi.annotation.versioning.ConsumerType;
import org.osgi.annotation.versioning.ProviderType;

/** A provider's passive endpoint. Connections accepted from it outlive it. Used under the gate. */
@ConsumerType
public interface Listener {
    /** Whoever opened the listener. It answers each request once, within the call or later, before it closes. */
    @ProviderType
    interface Owner {
        void requested(Request request);
    }

    /** A peer's wish to connect. */
    @ConsumerType
    interface Request {
        Address peer();

        byte[] data();

        /** The inbox hears {@code connected}, or {@code lost} if the peer has gone, later and not from this call. */
        Connection accept(byte[] data, Inbox inbox);

        /** As {@link #accept}, for a listener of streams. If it throws, it has rejected the request. */
        default StreamTransport acceptStream(byte[] data, StreamOptions options, StreamTransport.Owner owner) {
            throw new IllegalStateException("the request is not for a stream");
        }

        void reject(byte[] data);
    }

    Address address();

    void close();
}
