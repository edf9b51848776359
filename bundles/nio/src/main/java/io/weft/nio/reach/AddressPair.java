package io.weft.nio.reach;

import io.weft.api.WeftException;
import io.weft.api.stream.StreamEndpoint;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A connection's two TCP addresses, which the client gives as its stream's connection data. Immutable.
 *
 * <pre>
 * 0        1            3                 the same for the server
 * +--------+------------+-----------------+------------------------
 * | length | big-endian | an IP address   | ...
 * |        | port       | of that length  |
 * +--------+------------+-----------------+------------------------
 * </pre>
 *
 * @param client the address of the side that connected
 * @param server the address to which it connected
 */
public record AddressPair(InetSocketAddress client, InetSocketAddress server) {
    private static final int LONGEST = 2 * (1 + Character.BYTES + 16);

    byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(LONGEST);
        for (InetSocketAddress side : List.of(client, server)) {
            byte[] host = side.getAddress().getAddress();
            bytes.put((byte) host.length).putChar((char) side.getPort()).put(host);
        }
        return Arrays.copyOf(bytes.array(), bytes.position());
    }

    /**
     * Null if the stream's caller gave no pair. Servers grant access by these addresses, so the caller's word counts only
     * where TCP could have given the same.
     */
    static @Nullable AddressPair of(StreamEndpoint accepted, InetSocketAddress bound) {
        ByteBuffer bytes = ByteBuffer.wrap(accepted.request());
        try {
            InetSocketAddress client = read(bytes);
            InetAddress dialled = read(bytes).getAddress();
            InetAddress seen = accepted.peer().toSocketAddress().getAddress();
            boolean isHere = seen.isLoopbackAddress();
            boolean couldDial = bound.getAddress().isAnyLocalAddress()
                    && (isHere || !dialled.isLoopbackAddress())
                    && HostPorts.isOfThisHost(dialled);
            return new AddressPair(
                    isHere && HostPorts.isOfThisHost(client.getAddress())
                            ? client
                            : new InetSocketAddress(seen, client.getPort()),
                    couldDial ? new InetSocketAddress(dialled, bound.getPort()) : bound);
        } catch (BufferUnderflowException | IOException | WeftException malformed) {
            return null;
        }
    }

    private static InetSocketAddress read(ByteBuffer bytes) throws UnknownHostException {
        byte[] host = new byte[Byte.toUnsignedInt(bytes.get())];
        int port = bytes.getChar();
        bytes.get(host);
        return new InetSocketAddress(InetAddress.getByAddress(host), port);
    }
}
