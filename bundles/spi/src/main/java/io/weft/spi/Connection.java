package io.weft.spi;

import org.osgi.annotation.versioning.ConsumerType;

/** A provider's connected endpoint: one channel, whose close the peer sees as a loss. Used under the gate. */
@ConsumerType
public interface Connection extends TransportEndpoint, Channel {
    @Override
    void close();
}
