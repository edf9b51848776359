package io.weft.provider.efa.rxr;

import io.weft.spi.support.Protocol;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reusable entries that a peer names by id. An id holds a count of its entry's uses, so that a late packet finds
 * nothing. Used under the gate.
 *
 * @param <T> the entries
 */
final class Slots<T extends Slots.Slot> {
    private static final int INDEX_BITS = 16;
    private static final int LIMIT = 1 << INDEX_BITS;

    /** An entry. */
    static class Slot {
        int id;
        boolean taken;
    }

    private final Supplier<T> maker;
    private final List<T> all = new ArrayList<>(0);
    private final ArrayDeque<T> free = new ArrayDeque<>(1);

    Slots(Supplier<T> maker) {
        this.maker = maker;
    }

    /** Only a peer's requests can reach the limit: an owner's are bounded far below it. */
    T take() {
        T entry = free.pollLast();
        if (entry == null) {
            Protocol.require(all.size() < LIMIT, "it has too many transfers under way");
            entry = maker.get();
            entry.id = all.size();
            all.add(entry);
        }
        entry.taken = true;
        return entry;
    }

    void give(T entry) {
        entry.taken = false;
        entry.id += LIMIT;
        free.addLast(entry);
    }

    /** Null if the transfer is over, as it may be after a refusal. */
    @Nullable
    T find(int id) {
        int index = id & (LIMIT - 1);
        Protocol.require(index < all.size(), "it answered no request");
        T entry = all.get(index);
        return entry.taken && entry.id == id ? entry : null;
    }

    boolean isEmpty() {
        return free.size() == all.size();
    }

    List<T> taken() {
        return all.stream().filter(entry -> entry.taken).toList();
    }
}
