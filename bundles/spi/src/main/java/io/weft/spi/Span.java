package io.weft.spi;

import java.nio.ByteBuffer;

/** A contiguous piece of some {@link Segments}: a reusable answer. Not thread-safe. */
public final class Span {
    private static final int KEPT_VIEWS = 8;

    private final ByteBuffer[] viewed = new ByteBuffer[KEPT_VIEWS];
    private final ByteBuffer[] views = new ByteBuffer[KEPT_VIEWS];
    private int nextToReplace;

    /** The owner's buffer, whose position and limit must be left alone. */
    public ByteBuffer buffer = Segments.NO_BYTES;

    public int offset;
    public int length;

    /**
     * A private view of the same memory, with position and limit around at most {@code most} bytes of the span, for a
     * channel to read or write. The view is kept, so nothing is allocated while the last few buffers recur.
     */
    @SuppressWarnings("ReferenceEquality")
    public ByteBuffer view(int most) {
        int slot = 0;
        while (slot < KEPT_VIEWS && viewed[slot] != buffer) {
            slot++;
        }
        if (slot == KEPT_VIEWS) {
            slot = nextToReplace++ & (KEPT_VIEWS - 1);
            viewed[slot] = buffer;
            views[slot] = buffer.duplicate();
        }
        return views[slot].limit(offset + Math.min(length, most)).position(offset);
    }
}
