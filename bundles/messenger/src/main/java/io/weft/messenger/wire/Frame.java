package io.weft.messenger.wire;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The layout of a message, of its answer, and of all else that two messengers say. Stateless.
 *
 * <pre>
 * | kind: 4 | length: 4 | id: 8 | tag: 8 | bytes |   big-endian
 * </pre>
 *
 * <p>Frames travel packed in batches, each an untagged message of the transport. Bytes that no batch could hold follow in
 * pieces of their own, and their header ends its batch.
 */
public final class Frame {
    public static final int BATCH_SIZE = 8192;

    /** About what a message takes in memory besides its bytes. */
    public static final int OVERHEAD = 256;

    public static final byte[] EMPTY = {};

    /** Never moved, so any thread may send from it. */
    public static final ByteBuffer NO_BYTES = ByteBuffer.wrap(EMPTY);

    static final int KIND = 0;
    static final int LENGTH = KIND + Integer.BYTES;
    static final int ID = LENGTH + Integer.BYTES;
    static final int TAG = ID + Long.BYTES;
    static final int HEADER_SIZE = TAG + Long.BYTES;

    private static final int REASON_CHARS = 1000;
    static final int REASON_BYTES = 3 * REASON_CHARS;
    private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\p{Cf}]");

    private Frame() {}

    /** The bytes of a frame that gives a reason. */
    public static ByteBuffer reason(String text) {
        return ByteBuffer.wrap(
                text.substring(0, Math.min(text.length(), REASON_CHARS)).getBytes(StandardCharsets.UTF_8));
    }

    /** A peer's text, made safe for a log. */
    public static String text(byte[] bytes) {
        return CONTROLS.matcher(new String(bytes, StandardCharsets.UTF_8)).replaceAll("?");
    }

    public static WeftException malformed(String why) {
        return new WeftException(ErrorCode.PROTOCOL, "the peer sent a malformed frame: " + why);
    }

    /** Of a frame that is short and has no body, or else long. */
    public static int length(ByteBuffer bytes, @Nullable Piece body) {
        return body == null ? bytes.remaining() : body.chainLength();
    }

    public static boolean isInline(int length) {
        return length <= BATCH_SIZE - HEADER_SIZE;
    }

    /** The credit that so many messages take, of so many bytes in all. */
    public static long cost(int messages, long bytes) {
        return (long) OVERHEAD * messages + bytes;
    }
}
