package io.weft.api.gni;

/**
 * A domain's registrations of application memory, at one moment. Immutable.
 *
 * @param inUse those that a region or an operation holds
 * @param stale those that are kept unused
 * @param hits requests that an existing registration served
 * @param misses requests that made a new one
 * @param merges registrations that were replaced by a wider one
 * @param evictions unused ones that a limit pushed out
 */
public record GniCacheStatistics(int inUse, int stale, long hits, long misses, long merges, long evictions) {}
