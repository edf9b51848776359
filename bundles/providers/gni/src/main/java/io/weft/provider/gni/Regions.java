package io.weft.provider.gni;

import io.weft.api.Access;
import io.weft.api.AuthorizationKey;
import io.weft.api.ErrorCode;
import io.weft.api.MemoryRegion;
import io.weft.api.WeftException;
import io.weft.api.gni.GniFabricOps;
import io.weft.nativeaccess.Addresses;
import io.weft.spi.Header;
import io.weft.spi.Region;
import io.weft.spi.RegionBinding;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A domain's regions: their keys and addresses in each mode, their registrations, and what peers are told of them. */
final class Regions {
    private static final int PAGE = 4096;

    private final class Binding implements RegionBinding {
        final Region region;
        /** Of the first byte, in this process; 0 on the heap. */
        final long start;
        /** The pages of a scalable region that have not been refreshed. */
        final BitSet dormant = new BitSet();

        @Nullable
        Registration memory;

        Binding(Region region) {
            this.region = region;
            start = region.buffer().isDirect() && region.length() > 0
                    ? Addresses.of(region.buffer()) + region.offset()
                    : 0;
        }

        @Override
        public long key() {
            return region.key();
        }

        @Override
        public long address() {
            return domain.scalable ? region.address() : start;
        }

        void register() {
            if (start == 0) {
                return;
            }
            if (domain.registrationsIfAny() == null) {
                domain.applyLimits();
            }
            Registrations all = domain.registrations();
            memory = region.access().isEmpty()
                    ? all.acquire(start, region.length(), !region.buffer().isReadOnly())
                    : all.acquireAlone(start, region.length(), region.access().contains(Access.REMOTE_WRITE));
            if (memory == null) {
                throw new WeftException(
                        ErrorCode.LIMIT,
                        "no registration is left: see MR_HARD_REG_LIMIT, MR_UDREG_REG_LIMIT and ulimit -n");
            } else if (!region.access().isEmpty()) {
                memory.pinned = region.buffer();
            }
        }

        @Override
        public boolean release() {
            Registration held = memory;
            if (byKey.remove(region.key(), this)) {
                providerKeys -= region.keyChosen() ? 0 : 1;
                if (held != null) {
                    domain.registrations().release(held);
                }
            }
            return held == null || region.access().isEmpty() || domain.cdm().deregister(held);
        }
    }

    private final GniDomain domain;
    private final Map<Long, Binding> byKey = new HashMap<>();
    private int providerKeys;

    Regions(GniDomain domain) {
        this.domain = domain;
    }

    int count() {
        return byKey.size();
    }

    RegionBinding add(Region region) {
        AuthorizationKey authorization = region.authorizationKey();
        if (authorization != null && Keys.cookieOf(authorization) != domain.cookie()) {
            throw new WeftException(
                    ErrorCode.INVALID,
                    "a region's authorization key must be its domain's, or no endpoint could reach it");
        }
        Binding binding = new Binding(region);
        if (domain.scalable) {
            checkKey(region);
            binding.dormant.set(0, pages(region.length()));
        } else {
            binding.register();
        }
        providerKeys += region.keyChosen() ? 0 : 1;
        byKey.put(region.key(), binding);
        return binding;
    }

    private static int pages(long bytes) {
        return (int) ((bytes + PAGE - 1) / PAGE);
    }

    private void checkKey(Region region) {
        int userLimit = domain.key.limit(GniFabricOps.KeyLimit.USER);
        int providerLimit = domain.key.limit(GniFabricOps.KeyLimit.PROVIDER);
        if (region.keyChosen() && Long.compareUnsigned(region.key(), userLimit) >= 0) {
            throw new WeftException(
                    ErrorCode.INVALID, "a chosen key must be below the USER limit, which is " + userLimit);
        } else if (!region.keyChosen() && providerKeys >= providerLimit) {
            throw new WeftException(
                    ErrorCode.LIMIT, "the PROVIDER limit allows " + providerLimit + " regions with no chosen key");
        }
    }

    void refresh(MemoryRegion region, int offset, int length) {
        Binding binding = byKey.get(region.key());
        if (!domain.scalable) {
            throw new WeftException(ErrorCode.INVALID, "only scalable regions are refreshed; see gni.mr.mode");
        } else if (binding == null || binding.region.length() != region.length()) {
            throw new WeftException(ErrorCode.INVALID, region + " is not an open one of this domain");
        } else if (offset < 0 || length < 0 || length > region.length() - offset) {
            throw new WeftException(
                    ErrorCode.INVALID, length + " bytes at " + offset + " are not inside the " + region);
        }
        if (binding.memory == null) {
            binding.register();
        }
        if (length > 0) {
            binding.dormant.clear(offset / PAGE, pages((long) offset + length));
        }
    }

    /** Moves each range of a peer's access that touches a dormant page out of its region, so that core refuses it. */
    void hideDormant(Header access) {
        for (int i = 0; i < access.remoteCount; i++) {
            Binding binding = byKey.get(access.remoteKey[i]);
            long offset = binding == null ? -1 : access.remoteAddress[i] - binding.address();
            if (binding != null && offset >= 0 && offset < binding.region.length()) {
                int page = binding.dormant.nextSetBit((int) (offset / PAGE));
                if (page >= 0 && page < pages(offset + access.remoteLength[i])) {
                    access.remoteAddress[i] = binding.address() - 1;
                }
            }
        }
    }

    /** Says how a peer reaches a region: by the NIC, unless the target has to see each access. */
    RemoteRegion describe(long key, boolean counted) {
        Binding binding = byKey.get(key);
        Registration memory = binding == null ? null : binding.memory;
        RemoteRegion answer = new RemoteRegion();
        answer.key = key;
        answer.traits = binding != null && binding.dormant.isEmpty() ? RemoteRegion.SETTLED : 0;
        if (binding == null
                || memory == null
                || answer.traits == 0
                || counted
                || binding.region.counted()
                || binding.region.access().isEmpty()) {
            return answer;
        }
        Set<Access> access = binding.region.access();
        answer.traits |= (access.contains(Access.REMOTE_READ) ? RemoteRegion.READABLE : 0)
                | (access.contains(Access.REMOTE_WRITE) ? RemoteRegion.WRITABLE : 0)
                | (memory.isAllocated() ? RemoteRegion.ALLOCATED : 0);
        answer.address = binding.address();
        answer.length = binding.region.length();
        answer.start = binding.start;
        answer.handleLow = memory.handleLow;
        answer.handleHigh = memory.handleHigh;
        return answer;
    }
}
