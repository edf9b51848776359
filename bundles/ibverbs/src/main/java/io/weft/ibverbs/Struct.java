package io.weft.ibverbs;

import io.weft.nativeaccess.Addresses;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Zeroed memory in native byte order, to pass to C. The collector frees it, so keep it in a field, or read it after
 * the call. Not thread-safe.
 */
public final class Struct {
    public final ByteBuffer bytes;
    public final long address;

    public Struct(int size) {
        bytes = ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
        address = Addresses.of(bytes);
    }

    /** Zeroes it, and returns its bytes. */
    public ByteBuffer cleared() {
        for (int at = 0; at < bytes.capacity(); at++) {
            bytes.put(at, (byte) 0);
        }
        return bytes;
    }
}
