package io.weft.provider.efa.device;

/** A range of direct memory that a device may access: a reusable answer. Used under the gate. */
public final class Registration {
    /** The device's own name for it; 0 while nothing is registered. */
    public long handle;

    public long address;
    public int localKey;
    public int remoteKey;
}
