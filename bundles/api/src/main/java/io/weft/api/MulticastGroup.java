package io.weft.api;

import org.osgi.annotation.versioning.ProviderType;

/** An endpoint's membership of a multicast group, which lasts until either closes. Thread-safe. */
@ProviderType
public interface MulticastGroup extends Handle {
    /** The destination that sends to the group. */
    long peer();
}
