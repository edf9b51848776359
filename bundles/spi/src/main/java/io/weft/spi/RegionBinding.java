package io.weft.spi;

import org.osgi.annotation.versioning.ConsumerType;

/** A provider's own registration of a {@link Region}. Used under the gate. */
@ConsumerType
public interface RegionBinding {
    /** The key that peers use: the region's, unless the device chooses. */
    long key();

    /** The address that peers use for the first byte: the region's, unless the device chooses. */
    long address();

    /**
     * Refuses new accesses, and returns whether those under way have ended. Core asks again, for a bounded time.
     * Closing the domain releases all.
     */
    boolean release();
}
