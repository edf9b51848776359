package io.weft.remote.codec;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Charges a large set or map for its keys that share a hash code, which cost time by their square. Not thread-safe. */
final class Keys {
    private static final int HARMLESS = 64;

    private final Budget budget;
    private final @Nullable Map<Integer, Integer> byHash;

    Keys(Budget budget, int count) {
        this.budget = budget;
        byHash = count > HARMLESS ? new HashMap<>() : null;
    }

    @Nullable
    Object admit(@Nullable Object key) {
        if (byHash != null) {
            budget.collide(byHash.merge(Objects.hashCode(key), 1, Integer::sum) - 1);
        }
        return key;
    }
}
