package io.weft.api;

import java.nio.ByteBuffer;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Direct memory that a peer on the same host can map, so that a large message is copied once. Closing it frees the
 * memory at once; a buffer kept past the close stays safe to touch, and reads as zeros. A region registered in it
 * is its child. Thread-safe.
 */
@ProviderType
public interface Allocation extends Handle {
    /** The memory: the same buffer at each call, big-endian like any new one. Its slices and duplicates are as fast. */
    ByteBuffer buffer();
}
