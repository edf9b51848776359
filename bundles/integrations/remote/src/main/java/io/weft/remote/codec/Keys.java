package io.weft.remote.codec;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads the keys of one set or map, and charges for those that share a hash code. To compare two of them can take the
 * product of their sizes, since they may be sets that collide in turn. Not thread-safe.
 */
final class Keys {
    /** So many objects cost little, however they collide. */
    private static final int HARMLESS = 64;

    private final Input in;
    private final Codec codec;
    private final Map<Integer, Long> sizeByHash = new HashMap<>();
    private long total;

    Keys(Input in, Codec codec) {
        this.in = in;
        this.codec = codec;
    }

    @Nullable
    Object next() {
        long before = in.budget.spent();
        Object key = codec.read(in);
        long size = in.budget.spent() - before;
        total += size;
        if (total > HARMLESS) {
            long others = sizeByHash.merge(Objects.hashCode(key), size, Long::sum) - size;
            in.budget.collide(size * others);
        }
        return key;
    }
}
