package io.weft.link;

import io.weft.api.Address;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * The messages of the control connection. All numbers are big-endian, and a blob or text is a u16 length and
 * that many bytes.
 *
 * <pre>
 * 0        2      3
 * +--------+------+------------
 * | length | type | body            the length counts type and body
 * +--------+------+------------
 *
 * HELLO        dialler    u32 "WEFT", u8 version, blob nonce
 * CHALLENGE    listener   blob nonce
 * PROOF        dialler    blob introduction, blob proof
 * WELCOME      listener   blob (u8 outcome, u64 incarnation, u16 port to resume at or 0, blob data), blob proof
 * DENIED       listener   nothing: the proof was wrong
 * RAILS        listener   u8 count, then each: u32 id, u64 version, text name, text address
 * PATH_CLOSED  either     u64 the path's number, u8 whether it had stalled
 * STATUS       either     u8 whether an answer is wanted, u64 frames received, u64 credit limit
 * GOODBYE      either     u64 frames received, u64 frames sent
 * </pre>
 */
final class ControlMessage {
    enum Type {
        HELLO,
        CHALLENGE,
        PROOF,
        WELCOME,
        DENIED,
        RAILS,
        PATH_CLOSED,
        STATUS,
        GOODBYE
    }

    /** The listener's answer to an introduction that was proved. */
    enum Outcome {
        ACCEPTED,
        REJECTED,
        FULL,
        WRONG_TYPE,
        UNKNOWN_SESSION
    }

    static final int MAX_SIZE = 4096;
    static final int MAGIC = 0x5745_4654;
    static final byte VERSION = 1;
    static final int NONCE_SIZE = 16;

    private ControlMessage() {}

    /** The bytes that a writer puts in a buffer. */
    static byte[] encode(Consumer<ByteBuffer> writer) {
        ByteBuffer buffer = ByteBuffer.allocate(MAX_SIZE);
        writer.accept(buffer);
        return Arrays.copyOf(buffer.array(), buffer.position());
    }

    static ByteBuffer putBlob(ByteBuffer target, byte[] blob) {
        return target.putShort((short) blob.length).put(blob);
    }

    static byte[] getBlob(ByteBuffer source, int most) {
        int length = Short.toUnsignedInt(source.getShort());
        Protocol.require(length <= most, "a field of a control message is too long");
        byte[] blob = new byte[length];
        source.get(blob);
        return blob;
    }

    static byte[] getNonce(ByteBuffer source) {
        byte[] nonce = getBlob(source, NONCE_SIZE);
        Protocol.require(nonce.length == NONCE_SIZE, "a nonce is too short");
        return nonce;
    }

    static ByteBuffer putText(ByteBuffer target, String text) {
        return putBlob(target, text.getBytes(StandardCharsets.UTF_8));
    }

    static String getText(ByteBuffer source) {
        return new String(getBlob(source, MAX_SIZE), StandardCharsets.UTF_8);
    }

    /** An address whose host needs no lookup, since one would block. */
    static Address getAddress(ByteBuffer source) {
        try {
            Address address = Address.parse(getText(source));
            boolean numeric = address.host().contains(":")
                    ? address.host().matches("[0-9a-fA-F:.]+(%[\\w.-]+)?")
                    : address.host().matches("((25[0-5]|2[0-4]\\d|1?\\d?\\d)(\\.(?!$)|$)){4}");
            Protocol.require(numeric || address.port() == Address.NO_PORT, "an address is not numeric");
            return address;
        } catch (IllegalArgumentException malformed) {
            throw Protocol.violation("an address is malformed");
        }
    }

    static <E extends Enum<E>> E getEnum(ByteBuffer source, E[] values) {
        int ordinal = Byte.toUnsignedInt(source.get());
        Protocol.require(
                ordinal < values.length, "it is not a link endpoint of this version, or only one side has TLS");
        return values[ordinal];
    }
}
