package io.weft.api;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How a region is registered. Immutable: each {@code with} method returns a changed copy.
 *
 * @param access what peers may do
 * @param key the key; null for a random one
 * @param virtualAddressing whether peers use the address of the memory, which must be direct, in place of offsets
 * @param counter what counts the remote writes and atomics that change the region; null for nothing
 * @param authorizationKey the key that peers' domains must have; null for this domain's
 */
public record RegionOptions(
        Set<Access> access,
        @Nullable Long key,
        boolean virtualAddressing,
        @Nullable Counter counter,
        @Nullable AuthorizationKey authorizationKey) {
    public RegionOptions {
        access = Set.copyOf(access);
    }

    public static RegionOptions allowing(Access... access) {
        return new RegionOptions(Set.copyOf(List.of(access)), null, false, null, null);
    }

    public RegionOptions withKey(long chosen) {
        return new RegionOptions(access, chosen, virtualAddressing, counter, authorizationKey);
    }

    public RegionOptions withVirtualAddressing() {
        return new RegionOptions(access, key, true, counter, authorizationKey);
    }

    public RegionOptions withCounter(Counter writes) {
        return new RegionOptions(access, key, virtualAddressing, writes, authorizationKey);
    }

    public RegionOptions withAuthorizationKey(AuthorizationKey required) {
        return new RegionOptions(access, key, virtualAddressing, counter, required);
    }
}
