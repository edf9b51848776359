package io.weft.remote.codec;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** A growing message, big-endian. Not thread-safe. */
public final class Output {
    /** The most bytes in a call or a result. */
    public static final int MOST_BYTES = 64 << 20;

    /** Spares a large array from being copied again for the few bytes that follow it. */
    private static final int SLACK = 128;

    final Budget budget = new Budget();
    private ByteBuffer buffer = ByteBuffer.allocate(128);

    /** The buffer, with room for so many more bytes. */
    public ByteBuffer room(long bytes) {
        if (bytes > buffer.remaining()) {
            long needed = buffer.position() + bytes;
            if (needed > MOST_BYTES) {
                throw new IllegalArgumentException("a call or a result has at most 64 MiB");
            }
            buffer = ByteBuffer.allocate((int) Math.min(MOST_BYTES, Math.max(needed + SLACK, 2L * buffer.capacity())))
                    .put(buffer.flip());
        }
        return buffer;
    }

    void bytes(byte[] bytes) {
        room(4L + bytes.length).putInt(bytes.length).put(bytes);
    }

    /** As UTF-16, which unlike UTF-8 keeps every string as it is. */
    public void text(String text) {
        ByteBuffer target = room(4 + 2L * text.length()).putInt(text.length());
        for (int i = 0; i < text.length(); i++) {
            target.putChar(text.charAt(i));
        }
    }

    public byte[] toBytes() {
        return Arrays.copyOf(buffer.array(), buffer.position());
    }
}
