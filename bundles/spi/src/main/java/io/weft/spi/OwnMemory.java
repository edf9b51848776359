package io.weft.spi;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * An allocation of a provider's own, which the providers beneath it treat as they do an application's. It counts against
 * the setting {@code memory.limit}. Used under the gate.
 */
@ProviderType
public interface OwnMemory {
    /** The memory, zeroed at first. It stays safe to touch after {@link #close}. */
    ByteBuffer buffer();

    /** Its file; null where this system has no shared memory. */
    @Nullable
    SharedMemory shared();

    /** Frees it, as closing the provider's domain does. */
    void close();
}
