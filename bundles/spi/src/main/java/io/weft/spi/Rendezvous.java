package io.weft.spi;

import org.osgi.annotation.versioning.ConsumerType;

/** An announced message, whose bytes are still with the sender. Used under the gate. */
@ConsumerType
public interface Rendezvous {
    /** Starts to move as many bytes as the target holds, which may be none. Called once, unless the channel ends. */
    void fetch(Inbound target);
}
