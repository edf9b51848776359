package io.weft.spi.support;

import io.weft.spi.DomainContext;
import io.weft.spi.SharedMemory;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * Keeps a device's registrations of {@link io.weft.api.Allocation}s for the next operation. A hit allocates nothing.
 * Used under the gate.
 *
 * <p>It holds only allocations, since core says when those end: other memory can be freed and mapped again unseen,
 * which would leave the device on the old pages. Its registrations must give local access alone, since a peer's access
 * has to end when its operation or region does.
 *
 * @param <R> the device's registration
 */
public final class RegistrationCache<R> {
    /**
     * The device.
     *
     * @param <R> its registration
     */
    @ConsumerType
    public interface Registrar<R> {
        /** Registers memory for local access. Returns null if the device refuses. */
        @Nullable
        R register(long address, int length);

        void deregister(R registration);
    }

    /** The registration of one whole allocation, shared by the operations that use it. */
    public final class Entry {
        private final R registration;
        private final int size;
        private int users;
        private boolean retired;

        private Entry(R registration, int size) {
            this.registration = registration;
            this.size = size;
        }

        public R registration() {
            return registration;
        }

        /** Ends one use: the device has finished with the memory. */
        public void release() {
            if (users == 0) {
                throw new IllegalStateException("a registration was released twice");
            }
            if (--users == 0 && retired && draining.remove(this)) {
                deregister(this);
            }
        }
    }

    private final DomainContext context;
    private final Registrar<R> registrar;
    private final int entryLimit;
    private final long byteLimit;

    /** The least recently used is first. */
    private final LinkedHashMap<SharedMemory, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);

    /** Those whose allocation has closed under an operation. */
    private final Set<Entry> draining = new HashSet<>();

    private long bytes;

    /** The limits count every registration, in use or not. */
    public RegistrationCache(DomainContext context, Registrar<R> registrar, int entryLimit, long byteLimit) {
        this.context = context;
        this.registrar = registrar;
        this.entryLimit = entryLimit;
        this.byteLimit = byteLimit;
    }

    /**
     * Starts a use of the registration that covers a range, to be ended by {@link Entry#release}.
     *
     * @return null if the range is in no allocation, or the limits or the device leave no room for that allocation
     */
    public @Nullable Entry acquire(long address, int length) {
        SharedMemory allocation = context.allocationAt(address, length);
        if (allocation == null) {
            return null;
        }
        Entry entry = entries.get(allocation);
        if (entry == null) {
            entry = admit(allocation);
        }
        if (entry != null) {
            entry.users++;
        }
        return entry;
    }

    private @Nullable Entry admit(SharedMemory allocation) {
        int size = allocation.size();
        if (size > byteLimit) {
            return null;
        }
        while (count() >= entryLimit || bytes + size > byteLimit) {
            if (!evictOne()) {
                return null;
            }
        }
        R registration = registrar.register(allocation.address(), size);
        if (registration == null && flush()) {
            registration = registrar.register(allocation.address(), size);
        }
        if (registration == null) {
            return null;
        }
        Entry entry = new Entry(registration, size);
        entries.put(allocation, entry);
        bytes += size;
        return entry;
    }

    private boolean evictOne() {
        for (Iterator<Entry> oldestFirst = entries.values().iterator(); oldestFirst.hasNext(); ) {
            Entry entry = oldestFirst.next();
            if (entry.users == 0) {
                oldestFirst.remove();
                deregister(entry);
                return true;
            }
        }
        return false;
    }

    private void deregister(Entry entry) {
        bytes -= entry.size;
        registrar.deregister(entry.registration);
    }

    /** Drops the registrations that are not in use, and returns whether there were any. */
    public boolean flush() {
        boolean any = false;
        while (evictOne()) {
            any = true;
        }
        return any;
    }

    /**
     * For {@link io.weft.spi.TransportDomain#allocationClosing}. A registration in use lasts until its release: it pins
     * the old pages, so the device stays off whatever is mapped there next.
     */
    public void allocationClosing(SharedMemory allocation) {
        Entry entry = entries.remove(allocation);
        if (entry != null && entry.users == 0) {
            deregister(entry);
        } else if (entry != null) {
            entry.retired = true;
            draining.add(entry);
        }
    }

    /** How many registrations it holds. */
    public int count() {
        return entries.size() + draining.size();
    }

    /** Drops every registration, in use or not. The device must have stopped. */
    public void close() {
        entries.values().forEach(this::deregister);
        draining.forEach(this::deregister);
        entries.clear();
        draining.clear();
    }
}
