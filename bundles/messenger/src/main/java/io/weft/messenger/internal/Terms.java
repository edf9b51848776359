package io.weft.messenger.internal;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.messenger.MessengerOptions;
import java.nio.ByteBuffer;

/**
 * The limits that a side states as it connects or accepts. Immutable.
 *
 * <pre>
 * | "WMS1": 4 | message size: 4 | queue messages: 4 | queue bytes: 4 |   big-endian
 * </pre>
 */
record Terms(int messageSize, int queueMessages, int queueBytes) {
    private static final int MAGIC = 0x574d5331;
    private static final int SIZE = 4 * Integer.BYTES;

    static Terms of(MessengerOptions options) {
        return new Terms(options.messageSize(), options.queueMessages(), options.queueBytes());
    }

    byte[] encode() {
        return ByteBuffer.allocate(SIZE)
                .putInt(MAGIC)
                .putInt(messageSize)
                .putInt(queueMessages)
                .putInt(queueBytes)
                .array();
    }

    /** The smaller of each limit, given the other side's. */
    Terms agree(byte[] theirs) {
        ByteBuffer in = ByteBuffer.wrap(theirs);
        if (theirs.length >= SIZE && in.getInt() == MAGIC) {
            Terms agreed = new Terms(
                    Math.min(messageSize, in.getInt()),
                    Math.min(queueMessages, in.getInt()),
                    Math.min(queueBytes, in.getInt()));
            if (agreed.messageSize > 0 && agreed.queueMessages > 0 && agreed.queueBytes > 0) {
                return agreed;
            }
        }
        throw new WeftException(ErrorCode.PROTOCOL, "only one side of the connection is a messenger of this version");
    }

    /** Whether a queue that holds so much has room for one more message. */
    boolean admits(int messages, long bytes, int size) {
        return messages == 0 || (messages < queueMessages && bytes + size <= queueBytes);
    }
}
