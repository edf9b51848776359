package io.weft.remote.codec;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;

/** A message from a peer, which nothing is trusted in. Not thread-safe. */
public final class Input {
    final Budget budget = new Budget();
    private final ByteBuffer buffer;

    public Input(byte[] bytes) {
        buffer = ByteBuffer.wrap(bytes);
    }

    /** The buffer, which has at least so many more bytes. */
    public ByteBuffer next(int bytes) {
        if (bytes > buffer.remaining()) {
            throw new IllegalArgumentException("the message ends too soon", new BufferUnderflowException());
        }
        return buffer;
    }

    /** A number of items, for which the message is long enough. */
    public int count(int leastBytesEach) {
        int count = next(4).getInt();
        if (count < 0 || count > buffer.remaining() / leastBytesEach) {
            throw new IllegalArgumentException("the message is too short for " + count + " items");
        }
        return count;
    }

    byte[] bytes() {
        byte[] bytes = new byte[count(1)];
        buffer.get(bytes);
        return bytes;
    }

    public String text() {
        char[] text = new char[count(2)];
        for (int i = 0; i < text.length; i++) {
            text[i] = buffer.getChar();
        }
        return new String(text);
    }

    public void requireEnd() {
        if (buffer.hasRemaining()) {
            throw new IllegalArgumentException("the message has " + buffer.remaining() + " bytes too many");
        }
    }
}
