package io.weft.tools.transfer;

import io.weft.tools.support.MessageConversation;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/**
 * The messages of a transfer, and a window of buffers for them. Not thread-safe.
 *
 * <p>A pass over the file is its chunks, then its SHA-256. Only the demo makes more than one pass, or
 * sends blanks, which have no number and are dropped as they arrive.
 *
 * <pre>
 * free tag bits | 33 checksum | 32 another pass follows | 31..0 sequence number |
 * </pre>
 */
final class Chunks {
    static final String PURPOSE = "weft send";
    static final int WINDOW = 8;
    static final int MAX_SIZE = 1 << 20;
    static final int CHECKSUM_SIZE = 32;

    static final long CHECKSUM = 1L << 33;
    static final long ANOTHER_PASS = 1L << 32;

    /** The flags of a blank. */
    static final long BLANK = ANOTHER_PASS;

    final int size;

    private final ByteBuffer memory;

    Chunks(MessageConversation session, int size) {
        this.size = size;
        memory = session.allocate(WINDOW * size);
    }

    ByteBuffer slot(int index) {
        return memory.slice(index * size, size);
    }

    static MessageDigest newDigest() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException impossible) {
            throw new AssertionError("every JVM has SHA-256", impossible);
        }
    }
}
