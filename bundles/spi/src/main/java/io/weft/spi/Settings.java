package io.weft.spi;

import org.osgi.annotation.versioning.ProviderType;

/** The current values of settings: from the hints, else from the container, else the default. Thread-safe. */
@ProviderType
public interface Settings {
    /**
     * Reads a value, which is too slow for the data path. Reading at each use lets a change take effect.
     *
     * @throws WeftException {@code INVALID} if the value is bad
     */
    <T> T get(Setting<T> setting);
}
