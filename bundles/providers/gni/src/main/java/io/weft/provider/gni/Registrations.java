package io.weft.provider.gni;

import io.weft.api.gni.GniCacheStatistics;
import io.weft.api.gni.GniValue;
import io.weft.spi.DomainContext;
import io.weft.spi.SharedMemory;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A domain's registrations of application memory, within its limits, and their cache. Only allocations are cached,
 * since core says when those end: other memory can be freed and mapped again unseen.
 */
final class Registrations {
    private static final int PAGE = 4096;

    /**
     * The limits of a cache. Immutable.
     *
     * @param kind which cache it is
     * @param total the most registrations, used or kept
     * @param stale the most that are kept unused
     */
    record Limits(CacheKind kind, int total, int stale) {
        static Limits of(Values values) {
            CacheKind kind = CacheKind.named(values.get(GniValue.MR_CACHE));
            int soft = values.within(GniValue.MR_SOFT_REG_LIMIT, -1, Integer.MAX_VALUE);
            int hard = values.within(GniValue.MR_HARD_REG_LIMIT, -1, Integer.MAX_VALUE);
            if (hard >= 0 && hard < Math.max(soft, 1)) {
                throw Values.senseless(
                        GniValue.MR_HARD_REG_LIMIT,
                        hard,
                        "it must be -1, or at least 1 and MR_SOFT_REG_LIMIT, which is " + soft);
            }
            int total = orNone(hard);
            int stale = orNone(values.within(GniValue.MR_HARD_STALE_REG_LIMIT, -1, Integer.MAX_VALUE));
            if (kind == CacheKind.UDREG) {
                total = Math.min(total, values.within(GniValue.MR_UDREG_REG_LIMIT, 1, Integer.MAX_VALUE));
                stale = total;
            }
            return new Limits(kind, total, values.get(GniValue.MR_CACHE_LAZY_DEREG) == 0 ? 0 : stale);
        }

        private static int orNone(int limit) {
            return limit < 0 ? Integer.MAX_VALUE : limit;
        }
    }

    private final DomainContext context;
    private final Cdm cdm;
    private final RangeIndex readOnly = new RangeIndex();
    private final RangeIndex readWrite = new RangeIndex();
    private final List<Registration> inUse = new ArrayList<>();
    /** The least recently used first. */
    private final ArrayDeque<Registration> stale = new ArrayDeque<>();

    private final ArrayDeque<Registration> spare = new ArrayDeque<>();
    private Limits limits;
    private long hits;
    private long misses;
    private long merges;
    private long evictions;

    Registrations(DomainContext context, Cdm cdm, Limits limits) {
        this.context = context;
        this.cdm = cdm;
        this.limits = limits;
    }

    void limit(Limits changed) {
        limits = changed;
        trim(0);
    }

    /** Starts a use of whole pages, to be ended by {@link #release}. Null if a limit or the NIC leaves no room. */
    @Nullable
    Registration acquire(long address, int length, boolean writable) {
        SharedMemory allocation = context.allocationAt(address, length);
        long start = address & -PAGE;
        long end = (address + length + PAGE - 1) & -PAGE;
        if (allocation == null || limits.kind() == CacheKind.NONE) {
            return make(start, end, writable, allocation);
        }
        RangeIndex index = writable ? readWrite : readOnly;
        Registration first = index.firstOverlapping(start, end);
        if (first != null && first.start <= start && first.end >= end) {
            hits++;
            if (first.users++ == 0) {
                stale.removeLastOccurrence(first);
                use(first);
            }
            return first;
        }
        if (inUse.size() >= limits.total()) {
            return null;
        }
        for (Registration overlap; (overlap = index.firstOverlapping(start, end)) != null; ) {
            if (limits.kind() == CacheKind.INTERNAL) {
                start = Math.min(start, overlap.start);
                end = Math.max(end, overlap.end);
                merges++;
            }
            retire(overlap);
        }
        Registration made = make(start, end, writable, allocation);
        if (made != null) {
            made.cached = true;
            index.add(made);
        }
        return made;
    }

    /** As {@link #acquire}, but never shared, so that a peer's access ends at the release. */
    @Nullable
    Registration acquireAlone(long address, int length, boolean writable) {
        // A get of unaligned bytes reads the words that hold them.
        long end = (address + length + Ugni.GET_ALIGNMENT - 1) & -Ugni.GET_ALIGNMENT;
        return make(address & -Ugni.GET_ALIGNMENT, end, writable, context.allocationAt(address, length));
    }

    private @Nullable Registration make(long start, long end, boolean writable, @Nullable SharedMemory allocation) {
        if (inUse.size() >= limits.total()) {
            return null;
        }
        trim(1);
        Registration made = (spare.isEmpty() ? new Registration() : spare.removeLast()).cover(start, end, writable);
        while (cdm.register(made, 0) != Ugni.SUCCESS) {
            if (stale.isEmpty()) {
                return null;
            }
            evictOldest();
        }
        if (allocation != null) {
            cdm.back(made, allocation.descriptor(), allocation.address() - SharedMemory.DATA_OFFSET);
        }
        misses++;
        made.allocation = allocation;
        made.users = 1;
        use(made);
        return made;
    }

    private void use(Registration memory) {
        memory.index = inUse.size();
        inUse.add(memory);
    }

    void release(Registration memory) {
        if (--memory.users > 0) {
            return;
        }
        Registration last = inUse.remove(inUse.size() - 1);
        if (last != memory) {
            last.index = memory.index;
            inUse.set(last.index, last);
        }
        if (memory.cached && limits.stale() > 0) {
            stale.addLast(memory);
            trim(0);
        } else {
            uncache(memory);
            end(memory);
        }
    }

    private void trim(int room) {
        while (!stale.isEmpty()
                && (stale.size() > limits.stale() || inUse.size() + stale.size() > limits.total() - room)) {
            evictOldest();
        }
    }

    private void evictOldest() {
        evictions++;
        retire(stale.element());
    }

    /** Takes it out of the cache. It lasts until its last user is done. */
    private void retire(Registration memory) {
        uncache(memory);
        if (memory.users == 0) {
            stale.remove(memory);
            end(memory);
        }
    }

    private void uncache(Registration memory) {
        if (memory.cached) {
            memory.cached = false;
            (memory.writable ? readWrite : readOnly).remove(memory);
        }
    }

    private void end(Registration memory) {
        memory.allocation = null;
        // A region asks after its own registration again, so that one is not used for another.
        if (cdm.deregister(memory) && memory.pinned == null) {
            spare.addLast(memory);
        }
    }

    void flush() {
        while (limits.kind() == CacheKind.INTERNAL && !stale.isEmpty()) {
            retire(stale.element());
        }
    }

    /** Those in use are deregistered too, so that a get under way fails rather than read zeros. */
    void allocationClosing(SharedMemory allocation) {
        List.copyOf(stale).stream()
                .filter(memory -> allocation.equals(memory.allocation))
                .forEach(this::retire);
        for (Registration memory : inUse) {
            if (allocation.equals(memory.allocation)) {
                uncache(memory);
                cdm.deregister(memory);
            }
        }
    }

    GniCacheStatistics statistics() {
        return new GniCacheStatistics(inUse.size(), stale.size(), hits, misses, merges, evictions);
    }

    void close() {
        stale.forEach(cdm::deregister);
        inUse.forEach(cdm::deregister);
    }
}
