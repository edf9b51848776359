package io.weft.ibverbs;

/**
 * Calls and reads through C pointers, while a {@link VerbsLibrary} is open. Each is one native call and allocates
 * nothing. A wrong address is fatal. Thread-safe.
 */
public final class Indirect {
    private Indirect() {}

    /**
     * Calls a function of up to five integer or pointer parameters, such as those of {@code ibv_qp_ex}. Cast the result
     * to the function's type: the bits above it are arbitrary.
     */
    public static long call(long function, long a, long b, long c, long d, long e) {
        return weft_call(function, a, b, c, d, e);
    }

    public static int unsignedByteAt(long address) {
        return weft_load8(address) & 0xff;
    }

    public static int intAt(long address) {
        return weft_load32(address);
    }

    /** Reads a 64-bit integer or a pointer. */
    public static long longAt(long address) {
        return weft_load64(address);
    }

    static native int weft_call_operation(long object, int offset, long b, long c);

    private static native long weft_call(long function, long a, long b, long c, long d, long e);

    private static native byte weft_load8(long address);

    private static native int weft_load32(long address);

    private static native long weft_load64(long address);
}
