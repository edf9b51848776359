package io.weft.api;

import org.osgi.annotation.versioning.ProviderType;

/** One provider's network: the parent of domains. Thread-safe. */
@ProviderType
public interface Fabric extends Handle {
    FabricInfo info();

    Domain openDomain();

    /** Opens a set that can hold waitable handles of any domains. */
    WaitSet openWaitSet();

    /**
     * Makes progress, and tells whether sleeping is safe: true if the handle is not ready.
     *
     * @throws IllegalArgumentException unless it is a {@link Waitable} of this fabric, and on a fabric that was found for
     *     {@link EndpointType#STREAM} a stream's endpoint
     */
    boolean tryWait(Handle handle);

    /**
     * The provider's own fabric operations.
     *
     * @throws WeftException {@code UNSUPPORTED} if the provider has none of that type
     */
    <T> T extension(Class<T> type);
}
