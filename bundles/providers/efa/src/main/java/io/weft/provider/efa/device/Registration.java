package io.weft.provider.efa.device;

import org.jspecify.annotations.Nullable;

/** A range of direct memory that a device may access: a reusable answer. Used under the gate. */
public final class Registration {
    /** The device's own name for it; 0 while nothing is registered. */
    public long handle;

    public long address;
    public int localKey;
    public int remoteKey;

    /** The device's record of a kept registration that this is a part of, in place of a handle. */
    public @Nullable Object loan;
}
