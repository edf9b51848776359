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
     * The provider's own fabric operations.
     *
     * @throws WeftException {@code UNSUPPORTED} if the provider has none of that type
     */
    <T> T extension(Class<T> type);
}
