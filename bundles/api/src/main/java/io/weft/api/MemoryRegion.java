package io.weft.api;

import org.osgi.annotation.versioning.ProviderType;

/** Memory that peers can access through any endpoint of the domain, until it is closed. Thread-safe. */
@ProviderType
public interface MemoryRegion extends Handle {
    long key();

    /** The address by which peers name the region's first byte. */
    long address();

    int length();
}
