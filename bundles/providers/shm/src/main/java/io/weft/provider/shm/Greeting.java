package io.weft.provider.shm;

import io.weft.api.Address;
import io.weft.nativeaccess.MemoryFile;
import io.weft.spi.support.Protocol;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The one message that each side writes to the socket. After it, the socket only rings bells and shows death.
 *
 * <pre>
 * 0         4         5      6             8      12           16           24
 * +---------+---------+------+-------------+------+------------+------------+
 * | "WSHM"  | version | kind | name length | pid  | descriptor | segment id |
 * +---------+---------+------+-------------+------+------------+------------+
 * 24            28      32        288      544
 * +-------------+-------+---------+--------+
 * | data length | zero  | name    | data   |      little-endian
 * +-------------+-------+---------+--------+
 * </pre>
 */
final class Greeting {
    enum Kind {
        DIAL,
        CONNECT,
        ACCEPT,
        REJECT,
        /** The listener could not take part; the data is the reason, as text. */
        FAULT
    }

    private static final int MAGIC_VALUE = 0x4d48_5357;
    private static final byte VERSION_VALUE = 1;
    private static final int FIELD_SIZE = 256;

    private static final int MAGIC = 0;
    private static final int VERSION = MAGIC + Integer.BYTES;
    private static final int KIND = VERSION + 1;
    private static final int NAME_LENGTH = KIND + 1;
    private static final int PID = NAME_LENGTH + Short.BYTES;
    private static final int DESCRIPTOR = PID + Integer.BYTES;
    private static final int SEGMENT_ID = DESCRIPTOR + Integer.BYTES;
    private static final int DATA_LENGTH = SEGMENT_ID + Long.BYTES;
    private static final int NAME = DATA_LENGTH + Long.BYTES;
    private static final int DATA = NAME + FIELD_SIZE;
    private static final int SIZE = DATA + FIELD_SIZE;

    private final ByteBuffer bytes = ByteBuffer.allocate(SIZE).order(ByteOrder.LITTLE_ENDIAN);

    /** Writes one. It always fits the buffer of a new socket. */
    static void write(SocketChannel socket, Kind kind, Address from, @Nullable MemoryFile segment, byte[] data)
            throws IOException {
        byte[] name = from.host().getBytes(StandardCharsets.US_ASCII);
        int length = Math.min(data.length, FIELD_SIZE);
        ByteBuffer out = new Greeting().bytes;
        out.putInt(MAGIC, MAGIC_VALUE)
                .put(VERSION, VERSION_VALUE)
                .put(KIND, (byte) kind.ordinal())
                .putShort(NAME_LENGTH, (short) name.length)
                .putInt(PID, (int) ProcessHandle.current().pid())
                .putInt(DESCRIPTOR, segment == null ? -1 : segment.descriptor())
                .putLong(SEGMENT_ID, segment == null ? 0 : segment.id())
                .putInt(DATA_LENGTH, length)
                .put(NAME, name)
                .put(DATA, data, 0, length);
        if (socket.write(out) != SIZE) {
            throw new IOException("the socket did not take a whole greeting");
        }
    }

    /** Reads what has come, and returns whether that is now all of it. */
    boolean read(SocketChannel socket) throws IOException {
        if (socket.read(bytes) < 0) {
            throw new EOFException("the peer closed the connection");
        }
        if (bytes.hasRemaining()) {
            return false;
        }
        Protocol.require(bytes.getInt(MAGIC) == MAGIC_VALUE, "it is not an shm endpoint");
        Protocol.require(bytes.get(VERSION) == VERSION_VALUE, "it speaks another version of the shm protocol");
        Protocol.require(
                Byte.toUnsignedInt(bytes.get(KIND)) < Kind.values().length
                        && Short.toUnsignedInt(bytes.getShort(NAME_LENGTH)) < FIELD_SIZE
                        && Integer.compareUnsigned(bytes.getInt(DATA_LENGTH), FIELD_SIZE) <= 0
                        && pid() > 0,
                "its greeting is malformed");
        return true;
    }

    Kind kind() {
        return Kind.values()[bytes.get(KIND)];
    }

    int pid() {
        return bytes.getInt(PID);
    }

    Address address() {
        String name = new String(bytes.array(), NAME, bytes.getShort(NAME_LENGTH), StandardCharsets.US_ASCII);
        try {
            return new Address(ShmProvider.SCHEME, name, Address.NO_PORT);
        } catch (IllegalArgumentException fault) {
            throw Protocol.violation("its name is no name");
        }
    }

    byte[] data() {
        return Arrays.copyOfRange(bytes.array(), DATA, DATA + bytes.getInt(DATA_LENGTH));
    }

    MemoryFile openSegment() {
        return MemoryFile.open(pid(), bytes.getInt(DESCRIPTOR), bytes.getLong(SEGMENT_ID));
    }
}
