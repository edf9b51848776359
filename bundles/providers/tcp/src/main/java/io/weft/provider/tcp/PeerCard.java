package io.weft.provider.tcp;

import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;

/**
 * The data of a greeting between reliable-datagram endpoints, in big-endian order. Immutable.
 *
 * <pre>
 * 0         1          2           4                 8
 * +---------+----------+-----------+-----------------+
 * | version | features | port: u16 | process id: u32 |
 * +---------+----------+-----------+-----------------+
 * </pre>
 *
 * @param version in a request the highest, and in an answer the one agreed
 * @param port where the requester listens
 * @param process tells its sender from an earlier one at the same address
 */
record PeerCard(int version, int port, int process) {
    private static final int SIZE = 8;
    private static final int PORT = 2;
    private static final int PROCESS = PORT + Short.BYTES;
    private static final int RENDEZVOUS_VERSION = 1;

    /** Tells an agreement from the blind echo of libfabric 1.17. */
    private static final int NEGOTIATED = 0x80;

    static PeerCard request(int port, int process) {
        return new PeerCard(RENDEZVOUS_VERSION, port, process);
    }

    static PeerCard decode(byte[] data) {
        Protocol.require(
                data.length == SIZE,
                "it is not a reliable-datagram endpoint of tcp's own protocol (in libfabric 1.17, use provider net)");
        ByteBuffer bytes = ByteBuffer.wrap(data);
        return new PeerCard(
                Byte.toUnsignedInt(bytes.get(0)), Short.toUnsignedInt(bytes.getShort(PORT)), bytes.getInt(PROCESS));
    }

    byte[] encode() {
        return ByteBuffer.allocate(SIZE)
                .put(0, (byte) version)
                .putShort(PORT, (short) port)
                .putInt(PROCESS, process)
                .array();
    }

    /** The card that accepts this request. */
    PeerCard answer(int ownProcess) {
        return new PeerCard(version == 0 ? 0 : NEGOTIATED | RENDEZVOUS_VERSION, port, ownProcess);
    }

    /** What this answer agrees to. */
    Dialect dialect() {
        return version == (NEGOTIATED | RENDEZVOUS_VERSION) ? Dialect.RENDEZVOUS : Dialect.EAGER;
    }
}
