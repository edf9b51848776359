package io.weft.spi;

import io.weft.api.Address;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ConsumerType;

/** What a {@link Transport} and a {@link Connection} have in common. Used under the gate. */
@ConsumerType
public interface TransportEndpoint {
    /** Its own address. */
    Address address();

    /** For a provider that matches by itself, where core hands the receives; null if the inbox matches. */
    default @Nullable OwnMatching ownMatching() {
        return null;
    }

    /** Its operations of an interface from the API; null if it has none. Core calls them under the gate. */
    default <T> @Nullable T extension(Class<T> type) {
        return null;
    }

    /** Ends it at once, with no call to an inbox. It touches no operation or buffer afterwards. */
    void close();
}
