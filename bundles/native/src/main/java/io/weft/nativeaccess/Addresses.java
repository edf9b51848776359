package io.weft.nativeaccess;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;

/** Converts between direct buffers and addresses. Thread-safe. */
public final class Addresses {
    private Addresses() {}

    /** The address of index 0 of a direct buffer. It costs a native call. */
    public static long of(ByteBuffer direct) {
        return Pointer.nativeValue(Native.getDirectBufferPointer(direct));
    }

    /** A buffer in native byte order over memory that it does not own: touching it once that is unmapped is fatal. */
    public static ByteBuffer wrap(long address, int length) {
        return new Pointer(address).getByteBuffer(0, length);
    }
}
