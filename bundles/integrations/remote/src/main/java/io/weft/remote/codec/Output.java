package io.weft.remote.codec;

import io.weft.messenger.Peer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A growing message, big-endian. Not thread-safe. */
public final class Output {
    /** The most bytes in a call or a result. */
    public static final int MOST_BYTES = 64 << 20;

    /** An array of so many bytes is not copied into the buffer. */
    private static final int LARGE = 4096;

    /** A large array, and where it belongs among the buffer's bytes. */
    @SuppressWarnings("ArrayRecordComponent") // The caller's own, until the message is sent.
    private record Inset(int position, byte[] bytes) {}

    final Budget budget = new Budget();
    private ByteBuffer buffer = ByteBuffer.allocate(64);
    private List<Inset> insets = List.of();
    private int insetBytes;
    private List<byte[]> layouts = List.of();

    /** The buffer, with room for so many more bytes. */
    public ByteBuffer room(long bytes) {
        if (bytes > buffer.remaining()) {
            requireRoom(bytes);
            long size = Math.max(buffer.position() + bytes + 64, 2L * buffer.capacity());
            buffer = ByteBuffer.allocate((int) Math.min(MOST_BYTES, size)).put(buffer.flip());
        }
        return buffer;
    }

    private void requireRoom(long bytes) {
        if (bytes + buffer.position() + insetBytes > MOST_BYTES) {
            throw new IllegalArgumentException("a call or a result has at most 64 MiB");
        }
    }

    /** Starts a value of that kind, or writes a null, for which it returns false. */
    public boolean begin(Kind kind, @Nullable Object value) {
        room(1).put(value == null ? Kind.NULL.code : kind.code);
        return value != null;
    }

    void layout(byte[] description) {
        for (int i = layouts.size() - 1; i >= 0; i--) {
            if (layouts.get(i) == description) {
                room(2).putChar((char) i);
                return;
            }
        }
        if (layouts.isEmpty()) {
            layouts = new ArrayList<>();
        }
        layouts.add(description);
        room(6L + description.length)
                .putChar(Layout.NEW)
                .putInt(description.length)
                .put(description);
    }

    /** The array must stay as it is until {@link #toBytes}, or until what {@link #toParts} gave is sent. */
    public void bytes(byte[] bytes) {
        if (bytes.length < LARGE) {
            room(4L + bytes.length).putInt(bytes.length).put(bytes);
            return;
        }
        room(4).putInt(bytes.length);
        requireRoom(bytes.length);
        if (insets.isEmpty()) {
            insets = new ArrayList<>();
        }
        insets.add(new Inset(buffer.position(), bytes));
        insetBytes += bytes.length;
    }

    /**
     * In ISO 8859-1 if it fits, and otherwise in UTF-16, which unlike UTF-8 keeps every string as it is.
     *
     * <pre>
     * u32 length of the rest | u8 bytes in a character | characters
     * </pre>
     */
    public void text(String text) {
        int length = text.length();
        byte[] target = room(5L + length).array();
        int start = buffer.position();
        int all = 0;
        for (int i = 0; i < length; i++) {
            char letter = text.charAt(i);
            all |= letter;
            target[start + 5 + i] = (byte) letter;
        }
        if (all <= 0xff) {
            buffer.putInt(1 + length).put((byte) 1).position(start + 5 + length);
        } else {
            room(5 + 2L * length)
                    .putInt(1 + 2 * length)
                    .put((byte) 2)
                    .asCharBuffer()
                    .put(text);
            buffer.position(start + 5 + 2 * length);
        }
    }

    /** The message, cut so that each large array is a part, which neither side then copies for the others' sake. */
    public List<byte[]> toParts() {
        if (insets.isEmpty() || 2 * insets.size() >= Peer.MOST_PARTS) {
            return List.of(toBytes());
        }
        requireRoom(0);
        List<byte[]> parts = new ArrayList<>();
        int from = 0;
        for (Inset inset : insets) {
            parts.add(Arrays.copyOfRange(buffer.array(), from, inset.position));
            parts.add(inset.bytes);
            from = inset.position;
        }
        parts.add(Arrays.copyOfRange(buffer.array(), from, buffer.position()));
        return parts;
    }

    public byte[] toBytes() {
        if (insets.isEmpty()) {
            return Arrays.copyOf(buffer.array(), buffer.position());
        }
        requireRoom(0);
        ByteBuffer whole = ByteBuffer.allocate(buffer.position() + insetBytes);
        int from = 0;
        for (Inset inset : insets) {
            whole.put(buffer.array(), from, inset.position - from).put(inset.bytes);
            from = inset.position;
        }
        return whole.put(buffer.array(), from, buffer.position() - from).array();
    }
}
