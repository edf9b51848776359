package io.weft.api;

/** The element type of an atomic operation. Elements are in the machine's byte order, which is little-endian. */
public enum Datatype {
    INT8(1),
    UINT8(1),
    INT16(2),
    UINT16(2),
    INT32(4),
    UINT32(4),
    INT64(8),
    UINT64(8),
    FLOAT(4),
    DOUBLE(8);

    private final int size;

    Datatype(int size) {
        this.size = size;
    }

    /** Bytes in one element. */
    public int size() {
        return size;
    }

    public boolean isFloatingPoint() {
        return this == FLOAT || this == DOUBLE;
    }
}
