package io.weft.provider.gni;

import io.weft.nativeaccess.Addresses;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Native memory for the arguments and results of calls. What a call leaves here lasts until the next call. */
final class Scratch {
    final ByteBuffer bytes;
    final long address;

    Scratch(int size) {
        bytes = ByteBuffer.allocateDirect(size).order(ByteOrder.LITTLE_ENDIAN);
        address = Addresses.of(bytes);
    }

    /** Checks a call that leaves a handle at the start, and returns that. */
    long handle(int status, String what) {
        Ugni.check(status, what);
        return bytes.getLong(0);
    }
}
