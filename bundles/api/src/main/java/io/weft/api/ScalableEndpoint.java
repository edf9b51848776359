package io.weft.api;

import java.util.List;
import org.osgi.annotation.versioning.ProviderType;

/**
 * An endpoint with several contexts, each with receives and queues of its own. Peers insert its one address and choose
 * a context with {@link AddressVector#context}. Closing it closes the contexts. Thread-safe.
 */
@ProviderType
public interface ScalableEndpoint extends Handle {
    int MAX_CONTEXTS = 64;

    ScalableAddress address();

    AddressVector addresses();

    List<Endpoint> contexts();
}
