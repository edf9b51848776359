package io.weft.api;

import org.osgi.annotation.versioning.ProviderType;

/** Listens for connections. Closing it rejects the requests that have no answer yet. Thread-safe. */
@ProviderType
public interface PassiveEndpoint extends Handle {
    Address address();

    EventQueue events();
}
