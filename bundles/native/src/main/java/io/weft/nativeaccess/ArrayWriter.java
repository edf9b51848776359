package io.weft.nativeaccess;

import com.sun.jna.Pointer;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Objects;

/** Copies from arrays into one direct buffer by the C library's {@code memmove}, with bounds checked. Thread-safe. */
public final class ArrayWriter {
    private final ByteBuffer target;
    private final Pointer start;

    /** The target is writable, and cannot fault: it is not a mapping of a file that may shrink. */
    public ArrayWriter(ByteBuffer target) {
        if (!target.isDirect() || target.isReadOnly()) {
            throw new IllegalArgumentException("the target is not a writable direct buffer");
        }
        this.target = target;
        start = new Pointer(Addresses.of(target));
    }

    public void write(byte[] source, int sourceOffset, int targetOffset, int length) {
        Objects.checkFromIndexSize(sourceOffset, length, source.length);
        Objects.checkFromIndexSize(targetOffset, length, target.capacity());
        try {
            start.write(targetOffset, source, sourceOffset, length);
        } finally {
            Reference.reachabilityFence(target);
        }
    }
}
