package io.weft.provider.gni;

import java.util.Locale;
import java.util.stream.Stream;

/** The registration caches. */
enum CacheKind {
    /** Replaces registrations that overlap by their union. */
    INTERNAL,
    /** Merges nothing, and has one limit for the registrations that are used and those that are kept. */
    UDREG,
    NONE;

    static CacheKind named(String name) {
        return Stream.of(values())
                .filter(kind -> kind.name().equalsIgnoreCase(name.strip()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("write internal, udreg or none"));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
