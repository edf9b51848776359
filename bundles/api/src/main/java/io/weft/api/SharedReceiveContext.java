package io.weft.api;

import org.osgi.annotation.versioning.ProviderType;

/**
 * One pool of receives for several endpoints, which must share an address vector. A completion's source tells connected
 * endpoints apart: see {@link Endpoint#connectedPeer}. Thread-safe.
 */
@ProviderType
public interface SharedReceiveContext extends ReceiveContext {
    CompletionQueue completions();
}
