package io.weft.provider.gni;

import io.weft.spi.SharedMemory;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A range of memory, its uGNI handle, and its place in the cache. The data path uses one object again and again. */
final class Registration {
    long start;
    long end;
    boolean writable;
    boolean registered;
    long handleLow;
    long handleHigh;
    int users;

    /** Whether the cache can give it to more users. */
    boolean cached;

    /** The allocation that holds the memory; null for any other. */
    @Nullable
    SharedMemory allocation;

    /** What keeps the memory from being freed while a peer can write it. */
    @Nullable
    ByteBuffer pinned;

    /** Where it is among those in use. */
    int index;

    Registration cover(long from, long to, boolean writes) {
        start = from;
        end = to;
        writable = writes;
        return this;
    }
}
