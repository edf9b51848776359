package io.weft.messenger.internal;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A message, or the answer that each message gets. It is compared by identity, and its bytes never change.
 *
 * <pre>
 * | kind: 4 | length: 4 | id: 8 | tag: 8 | bytes |   big-endian
 * </pre>
 *
 * <p>Frames travel packed in batches. Bytes that no batch could hold follow as a transport message of their own, and
 * their header ends its batch. A transport message's tag is its number, so that nothing is read past a large one that
 * was lost with its sender.
 */
final class Frame {
    static final int HEADER_SIZE = 2 * Integer.BYTES + 2 * Long.BYTES;
    static final int BATCH_SIZE = 8192;
    static final byte[] EMPTY = {};

    private static final int REASON_CHARS = 1000;
    private static final int REASON_BYTES = 3 * REASON_CHARS;
    private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\p{Cf}]");
    private static final Kind[] KINDS = Kind.values();

    /** Sent as ordinals, so new ones go last. The bytes of a failure are its reason, in UTF-8. */
    enum Kind {
        MESSAGE(null),
        REQUEST(null),
        REPLY(null),
        THREW(ErrorCode.REJECTED),
        NO_HANDLER(ErrorCode.UNSUPPORTED),
        CLOSING(ErrorCode.CLOSED);

        final @Nullable ErrorCode failure;

        Kind(@Nullable ErrorCode failure) {
            this.failure = failure;
        }

        boolean isAnswer() {
            return this != MESSAGE && this != REQUEST;
        }
    }

    final Kind kind;
    final long id;
    final long tag;
    final byte[] bytes;

    Frame(Kind kind, long id, long tag, byte[] bytes) {
        this.kind = kind;
        this.id = id;
        this.tag = tag;
        this.bytes = bytes;
    }

    static Frame failure(Kind kind, long id, String reason) {
        String cut = reason.substring(0, Math.min(reason.length(), REASON_CHARS));
        return new Frame(kind, id, 0, cut.getBytes(StandardCharsets.UTF_8));
    }

    /** A peer's text, made safe for a log. */
    static String text(byte[] bytes) {
        return CONTROLS.matcher(new String(bytes, StandardCharsets.UTF_8)).replaceAll("?");
    }

    /** Reads one frame. Unless it {@link #isInline}, its bytes are still to be received. */
    static Frame read(ByteBuffer batch, int messageSize) {
        if (batch.remaining() < HEADER_SIZE) {
            throw malformed();
        }
        int ordinal = batch.getInt();
        int length = batch.getInt();
        if (ordinal < 0 || ordinal >= KINDS.length || length < 0) {
            throw malformed();
        }
        Kind kind = KINDS[ordinal];
        if (length > (kind.failure == null ? messageSize : REASON_BYTES)) {
            throw malformed();
        }
        Frame frame = new Frame(kind, batch.getLong(), batch.getLong(), new byte[length]);
        if (frame.isInline() ? length > batch.remaining() : batch.hasRemaining()) {
            throw malformed();
        }
        if (frame.isInline()) {
            batch.get(frame.bytes);
        }
        return frame;
    }

    static WeftException malformed() {
        return new WeftException(ErrorCode.PROTOCOL, "the peer sent a malformed frame");
    }

    boolean isInline() {
        return bytes.length <= BATCH_SIZE - HEADER_SIZE;
    }

    int sizeInBatch() {
        return HEADER_SIZE + (isInline() ? bytes.length : 0);
    }

    void write(ByteBuffer batch) {
        batch.putInt(kind.ordinal()).putInt(bytes.length).putLong(id).putLong(tag);
        if (isInline()) {
            batch.put(bytes);
        }
    }
}
