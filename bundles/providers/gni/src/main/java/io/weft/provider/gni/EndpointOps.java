package io.weft.provider.gni;

import io.weft.api.gni.GniEndpointOps;
import org.jspecify.annotations.Nullable;

/** An endpoint's own operations. */
final class EndpointOps implements GniEndpointOps {
    private boolean hashesTags;

    <T> @Nullable T as(Class<T> type) {
        return type == GniEndpointOps.class ? type.cast(this) : null;
    }

    @Override
    public boolean hashesTags() {
        return hashesTags;
    }

    @Override
    public void hashTags(boolean hashes) {
        hashesTags = hashes;
    }
}
