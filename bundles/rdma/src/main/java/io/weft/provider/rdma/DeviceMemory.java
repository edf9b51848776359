package io.weft.provider.rdma;

import io.weft.api.Access;
import io.weft.api.WeftException;
import io.weft.ibverbs.Ibv;
import io.weft.ibverbs.Indirect;
import io.weft.ibverbs.VerbsAbi;
import io.weft.ibverbs.VerbsAbi.IbvMr;
import io.weft.ibverbs.VerbsErrors;
import io.weft.nativeaccess.Addresses;
import io.weft.nativeaccess.KnownAddresses;
import io.weft.nativeaccess.Libc;
import io.weft.spi.DomainContext;
import io.weft.spi.Region;
import io.weft.spi.RegionBinding;
import io.weft.spi.Settings;
import io.weft.spi.SharedMemory;
import io.weft.spi.Span;
import io.weft.spi.support.RegistrationCache;
import java.nio.ByteOrder;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Everything that a domain registers with its device. */
final class DeviceMemory implements RegistrationCache.Registrar<DeviceMemory.Cached> {
    static final class Cached extends RegistrationCache.Entry {
        final int key;
        final long mr;

        Cached(long mr) {
            this.mr = mr;
            key = localKey(mr);
        }
    }

    private static final int PROT_READ_WRITE = 3;
    private static final int MAP_PRIVATE_ANONYMOUS = 0x22;

    // Aliases lie above all virtual addresses. They keep an address's low half, and so its offset in a page of any
    // size.
    private static final long FIRST_ALIAS = 1L << 62;
    private static final long ALIAS_SPACING = 1L << 33;
    private static final long ALIASES = FIRST_ALIAS / ALIAS_SPACING;

    /** Registered memory of the provider's own, which no application sees. */
    final class Block {
        final Extent whole = new Extent();
        private final long mr;

        private Block(long address, int size, long mr) {
            this.mr = mr;
            whole.set(Addresses.wrap(address, size).order(ByteOrder.LITTLE_ENDIAN), 0, size, address, localKey(mr));
        }

        void close() {
            if (blocks.remove(this)) {
                Ibv.ibv_dereg_mr(mr);
                Libc.munmap(whole.address, whole.length);
            }
        }
    }

    private final class Exposure implements RegionBinding {
        private final long mr;
        private final long address;
        private final long key;

        Exposure(long mr, long address) {
            this.mr = mr;
            this.address = address;
            key = Integer.toUnsignedLong(Indirect.intAt(mr + IbvMr.RKEY));
        }

        @Override
        public long key() {
            return key;
        }

        @Override
        public long address() {
            return address;
        }

        @Override
        public boolean release() {
            if (exposures.remove(this)) {
                Ibv.ibv_dereg_mr(mr);
            }
            return true;
        }
    }

    final RegistrationCache<Cached> cache;
    final Staging staging = new Staging(this);

    final long pd;
    final boolean hasWindows;
    private final DomainContext context;
    private final Set<Block> blocks = new HashSet<>();
    private final Set<Exposure> exposures = new HashSet<>();
    private final KnownAddresses addresses = new KnownAddresses();
    private long aliases;

    DeviceMemory(long pd, boolean hasWindows, DomainContext context, RdmaSettings tuning) {
        this.pd = pd;
        this.hasWindows = hasWindows;
        this.context = context;
        Settings settings = context.settings();
        cache = new RegistrationCache<>(
                context, this, settings.get(tuning.cacheEntries), settings.get(tuning.cacheSize));
    }

    static int localKey(long mr) {
        return Indirect.intAt(mr + IbvMr.LKEY);
    }

    /** The address of a span of a direct buffer. */
    long addressOf(Span span) {
        return addresses.of(span.buffer()) + span.offset;
    }

    boolean isAllocated(Span span) {
        return context.allocationAt(addressOf(span), span.length) != null;
    }

    /** Returns an {@code ibv_mr}. If the device refuses, idle registrations make way. */
    long pin(long address, int length, int access) {
        return pin(address, length, address, access);
    }

    private long pin(long address, int length, long alias, int access) {
        long mr = Ibv.ibv_reg_mr_iova(pd, address, length, alias, access);
        if (mr == 0) {
            cache.flush();
            staging.trim();
            mr = Ibv.ibv_reg_mr_iova(pd, address, length, alias, access);
        }
        if (mr == 0) {
            int errno = Libc.errno();
            throw VerbsErrors.failure("cannot register " + length + " bytes with the device", errno);
        }
        return mr;
    }

    Block allocate(int size) {
        long address = Libc.mmap(0, size, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);
        if (address == -1) {
            throw Libc.failure("cannot map " + size + " bytes for the device");
        }
        try {
            Block block = new Block(address, size, pin(address, size, VerbsAbi.IBV_ACCESS_LOCAL_WRITE));
            blocks.add(block);
            return block;
        } catch (WeftException refused) {
            Libc.munmap(address, size);
            throw refused;
        }
    }

    /** They last until the domain closes. */
    List<Extent> allocatePackets(int count) {
        return allocate(count * Packets.SIZE).whole.split(Packets.SIZE);
    }

    /** For connected endpoints: at its virtual address, as in C. */
    RegionBinding expose(Region region) {
        return expose(region, addressOf(region), true);
    }

    /**
     * At an address that no earlier region had. A card gives a closed region's key to the next one, and a peer that
     * remembers both key and address must be refused.
     */
    RegionBinding exposeAnew(Region region) {
        long alias = FIRST_ALIAS + aliases++ % ALIASES * ALIAS_SPACING;
        return expose(region, alias + Integer.toUnsignedLong((int) addressOf(region)), false);
    }

    private static long addressOf(Region region) {
        return Addresses.of(region.buffer()) + region.offset();
    }

    private RegionBinding expose(Region region, long alias, boolean atomics) {
        boolean reads = region.access().contains(Access.REMOTE_READ);
        boolean writes = region.access().contains(Access.REMOTE_WRITE);
        // The device's atomics always return the old value, so they need both rights.
        int access = (reads ? VerbsAbi.IBV_ACCESS_REMOTE_READ : 0)
                | (writes ? VerbsAbi.IBV_ACCESS_LOCAL_WRITE | VerbsAbi.IBV_ACCESS_REMOTE_WRITE : 0)
                | (atomics && reads && writes ? VerbsAbi.IBV_ACCESS_REMOTE_ATOMIC : 0);
        Exposure exposure = new Exposure(pin(addressOf(region), region.length(), alias, access), alias);
        exposures.add(exposure);
        return exposure;
    }

    @Override
    public @Nullable Cached register(long address, long length, boolean writable, @Nullable SharedMemory allocation) {
        long mr = Ibv.ibv_reg_mr(
                pd, address, length, VerbsAbi.IBV_ACCESS_LOCAL_WRITE | (hasWindows ? VerbsAbi.IBV_ACCESS_MW_BIND : 0));
        return mr == 0 ? null : new Cached(mr);
    }

    @Override
    public void deregister(Cached registration) {
        Ibv.ibv_dereg_mr(registration.mr);
    }

    void allocationClosing(SharedMemory allocation) {
        cache.allocationClosing(allocation);
        addresses.forget();
    }

    void close() {
        cache.close();
        List.copyOf(exposures).forEach(Exposure::release);
        List.copyOf(blocks).forEach(Block::close);
    }
}
