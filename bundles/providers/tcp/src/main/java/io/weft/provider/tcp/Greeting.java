package io.weft.provider.tcp;

import io.weft.spi.support.ByteStream;
import io.weft.spi.support.Protocol;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A connection's request, or the answer to it. Immutable, given that nobody changes the data.
 *
 * <pre>
 * 0         1      2                  4      24                        32
 * +---------+------+------------------+------+-------------------------+------+
 * | version | type | data length: u16 | zero | 1 in the sender's order | data |
 * +---------+------+------------------+------+-------------------------+------+
 * </pre>
 *
 * The length is big-endian. We always announce little-endian.
 *
 * @param type request, accept or refuse
 * @param frameOrder the byte order of frame headers to and from its sender
 * @param data the application's, or a {@link PeerCard}
 */
@SuppressWarnings("ArrayRecordComponent")
record Greeting(int type, ByteOrder frameOrder, byte[] data) {
    static final int REQUEST = 0;
    static final int ACCEPT = 1;
    static final int REFUSE = 6;
    static final int MAX_DATA = 256;

    private static final int TYPE = 1;
    private static final int LENGTH = TYPE + 1;
    private static final int MARKER = LENGTH + Short.BYTES + 20;
    private static final int DATA = MARKER + Long.BYTES;
    private static final long LITTLE_ENDIAN_ONE = Long.reverseBytes(1);

    static ByteBuffer encode(int type, byte[] data) {
        return ByteBuffer.allocate(DATA + data.length)
                .put(0, Frame.VERSION)
                .put(TYPE, (byte) type)
                .putShort(LENGTH, (short) data.length)
                .putLong(MARKER, type == REFUSE ? 0 : LITTLE_ENDIAN_ONE)
                .put(DATA, data);
    }

    /** Reads one greeting, and no byte of the frames behind it. Used under the gate. */
    static final class Reader {
        private final ByteBuffer bytes = ByteBuffer.allocate(DATA + MAX_DATA).limit(DATA);

        /** Returns null until all of it has arrived. */
        @Nullable
        Greeting read(ByteStream stream) throws IOException {
            while (bytes.hasRemaining()) {
                int count = stream.read(bytes);
                if (count < 0) {
                    throw new EOFException("the peer closed the connection during the handshake");
                }
                if (count == 0) {
                    return null;
                }
                Protocol.require(
                        bytes.get(0) == Frame.VERSION, "it does not speak libfabric's tcp, or only it uses TLS");
                if (bytes.position() == DATA) {
                    int length = Short.toUnsignedInt(bytes.getShort(LENGTH));
                    Protocol.require(length <= MAX_DATA, "its connection data is too long");
                    bytes.limit(DATA + length);
                }
            }
            return new Greeting(
                    bytes.get(TYPE),
                    bytes.getLong(MARKER) == LITTLE_ENDIAN_ONE ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN,
                    Arrays.copyOfRange(bytes.array(), DATA, bytes.limit()));
        }
    }
}
