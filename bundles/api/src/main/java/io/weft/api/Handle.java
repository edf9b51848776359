package io.weft.api;

import org.osgi.annotation.versioning.ProviderType;

/** Something that an application opened and must close. Thread-safe. */
@ProviderType
public interface Handle extends AutoCloseable {
    /**
     * Closes it. Closing again does nothing; other calls then throw {@code CLOSED}, as do waits in progress.
     *
     * @throws WeftException {@code BUSY}, naming them, while handles that depend on this one are open
     */
    @Override
    void close();
}
