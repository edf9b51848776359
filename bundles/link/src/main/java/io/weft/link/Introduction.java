package io.weft.link;

import io.weft.api.Address;
import io.weft.api.Limits;
import java.nio.ByteBuffer;

/**
 * What a dialler says of itself, under its proof: u8 purpose, u64 session, u64 incarnation, text address, blob data.
 * Immutable.
 *
 * @param purpose what it wants
 * @param session the session's random number
 * @param incarnation a random number of the dialler's endpoint, which shows a restart
 * @param address where the dialler listens
 * @param data the application's connection data
 */
@SuppressWarnings("ArrayRecordComponent")
record Introduction(Purpose purpose, long session, long incarnation, Address address, byte[] data) {
    enum Purpose {
        /** A session between reliable-datagram endpoints. */
        DIAL,
        CONNECT,
        /** A new control connection for a session that lost its own. */
        RESUME
    }

    static final int DATA_LIMIT = Limits.FULL.connectionDataSize();

    private static final Address NOWHERE = new Address(LinkProvider.SCHEME, "0.0.0.0", 0);

    static Introduction dial(long incarnation, Address listening) {
        return new Introduction(Purpose.DIAL, Secret.randomLong(), incarnation, listening, new byte[0]);
    }

    static Introduction connect(byte[] data) {
        return new Introduction(Purpose.CONNECT, Secret.randomLong(), 0, NOWHERE, data);
    }

    Introduction resuming() {
        return new Introduction(Purpose.RESUME, session, incarnation, address, new byte[0]);
    }

    byte[] encode() {
        return ControlMessage.encode(out -> {
            out.put((byte) purpose.ordinal()).putLong(session).putLong(incarnation);
            ControlMessage.putBlob(ControlMessage.putText(out, address.toString()), data);
        });
    }

    static Introduction decode(ByteBuffer in) {
        return new Introduction(
                ControlMessage.getEnum(in, Purpose.values()),
                in.getLong(),
                in.getLong(),
                ControlMessage.getAddress(in),
                ControlMessage.getBlob(in, DATA_LIMIT));
    }
}
