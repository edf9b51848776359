package io.weft.provider.rdma;

import io.weft.api.WeftException;
import io.weft.spi.MappedFiles;
import io.weft.spi.Region;
import io.weft.spi.RegionBinding;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The regions of a reliable-datagram domain that a card could serve. One is registered when a peer first asks for it,
 * and keeps core's key and address, so a program cannot tell.
 */
final class RegionTable {
    private final class Entry implements RegionBinding {
        private final Region region;
        private final Map<Device, RegionBinding> registrations = new HashMap<>();

        Entry(Region region) {
            this.region = region;
        }

        @Override
        public long key() {
            return region.key();
        }

        @Override
        public long address() {
            return region.address();
        }

        @Override
        public boolean release() {
            byKey.remove(region.key(), this);
            registrations.values().forEach(RegionBinding::release);
            return true;
        }
    }

    private final Map<Long, Entry> byKey = new HashMap<>();

    RegionBinding add(Region region) {
        Entry entry = new Entry(region);
        byKey.put(region.key(), entry);
        return entry;
    }

    /** Null if there is none. */
    @Nullable
    Region find(long key) {
        Entry entry = byKey.get(key);
        return entry == null ? null : entry.region;
    }

    /** The card's key and address of a region that was found; null if core has to see each access, or the card refuses. */
    @Nullable
    RegionBinding expose(Region region, Device device) {
        if (region.counted()
                || region.authorizationKey() != null
                || region.length() == 0
                || !MappedFiles.isPlainDirect(region.buffer())) {
            return null;
        }
        try {
            return Objects.requireNonNull(byKey.get(region.key()))
                    .registrations
                    .computeIfAbsent(device, any -> device.memory.exposeAnew(region));
        } catch (WeftException refused) {
            return null;
        }
    }
}
