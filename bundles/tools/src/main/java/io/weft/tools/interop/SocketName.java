package io.weft.tools.interop;

import io.weft.api.Address;
import io.weft.tools.support.CommandFailure;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * An endpoint's name as C programs pass it on: a Linux socket address. Stateless.
 *
 * <pre>
 * IPv4  | family 2: u16  | port: u16 | address: 4 | zero: 8                 |
 * IPv6  | family 10: u16 | port: u16 | flow: u32  | address: 16 | scope: u32 |
 * </pre>
 *
 * The family is in the host's byte order, and the port is big-endian.
 */
final class SocketName {
    static final int MAX_SIZE = 28;

    private static final int IPV4_SIZE = 16;
    private static final short IPV4_FAMILY = 2;
    private static final short IPV6_FAMILY = 10;
    private static final int PORT = Short.BYTES;
    private static final int IPV4_ADDRESS = PORT + Short.BYTES;
    private static final int IPV6_ADDRESS = IPV4_ADDRESS + Integer.BYTES;

    // Values of libfabric's address formats.
    private static final int IPV4_FORMAT = 2;
    private static final int IPV6_FORMAT = 3;

    private SocketName() {}

    static byte[] encode(Address address) {
        if (address.port() == Address.NO_PORT) {
            throw new CommandFailure("this needs a provider with IP addresses, and " + address + " is none");
        }
        byte[] host = address.toSocketAddress().getAddress().getAddress();
        boolean ipv4 = host.length == Integer.BYTES;
        return ByteBuffer.allocate(ipv4 ? IPV4_SIZE : MAX_SIZE)
                .putShort(PORT, (short) address.port())
                .put(ipv4 ? IPV4_ADDRESS : IPV6_ADDRESS, host)
                .order(ByteOrder.nativeOrder())
                .putShort(0, ipv4 ? IPV4_FAMILY : IPV6_FAMILY)
                .array();
    }

    static int formatOf(byte[] name) {
        return name.length == IPV4_SIZE ? IPV4_FORMAT : IPV6_FORMAT;
    }

    static InetSocketAddress decode(byte[] name) throws UnknownHostException {
        ByteBuffer bytes = ByteBuffer.wrap(name).order(ByteOrder.nativeOrder());
        boolean ipv4 = name.length == IPV4_SIZE && bytes.getShort(0) == IPV4_FAMILY;
        if (!ipv4 && !(name.length == MAX_SIZE && bytes.getShort(0) == IPV6_FAMILY)) {
            throw new CommandFailure("the peer's name is not an IP address: give both sides the same provider");
        }
        byte[] host = new byte[ipv4 ? 4 : 16];
        bytes.get(ipv4 ? IPV4_ADDRESS : IPV6_ADDRESS, host).order(ByteOrder.BIG_ENDIAN);
        return new InetSocketAddress(InetAddress.getByAddress(host), Short.toUnsignedInt(bytes.getShort(PORT)));
    }
}
