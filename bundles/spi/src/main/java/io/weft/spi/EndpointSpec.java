package io.weft.spi;

import io.weft.api.Address;
import io.weft.api.EndpointType;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * What a transport is opened with. Immutable.
 *
 * @param type the endpoint type
 * @param local where to listen, with a numeric host if it has a port; null for a free address on this host alone
 * @param tls keys and trust for mutual TLS, only for an offer with {@link io.weft.api.Capability#TLS}; null for none
 */
public record EndpointSpec(
        EndpointType type,
        @Nullable Address local,
        @Nullable SSLContext tls) {
    /** The socket address to bind: a free port on loopback, unless an address was given. */
    public InetSocketAddress localSocket() {
        return local == null ? new InetSocketAddress(InetAddress.getLoopbackAddress(), 0) : local.toSocketAddress();
    }
}
