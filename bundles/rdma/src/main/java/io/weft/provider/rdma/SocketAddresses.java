package io.weft.provider.rdma;

import io.weft.ibverbs.CmAbi;
import io.weft.ibverbs.CmAbi.SockaddrIn;
import io.weft.ibverbs.CmAbi.SockaddrIn6;
import io.weft.ibverbs.Indirect;
import io.weft.ibverbs.Struct;
import io.weft.nativeaccess.Addresses;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** Converts to and from C's socket addresses. Stateless. */
final class SocketAddresses {
    private static final int IPV4_SIZE = 4;
    private static final int IPV6_SIZE = 16;

    private SocketAddresses() {}

    static void write(InetSocketAddress socket, Struct target) {
        ByteBuffer bytes = target.cleared();
        byte[] host = socket.getAddress().getAddress();
        bytes.put(SockaddrIn.SIN_PORT, (byte) (socket.getPort() >> Byte.SIZE))
                .put(SockaddrIn.SIN_PORT + 1, (byte) socket.getPort());
        if (socket.getAddress() instanceof Inet6Address ipv6) {
            bytes.putShort(SockaddrIn6.SIN6_FAMILY, (short) CmAbi.AF_INET6)
                    .put(SockaddrIn6.SIN6_ADDR, host)
                    .putInt(SockaddrIn6.SIN6_SCOPE_ID, ipv6.getScopeId());
        } else {
            bytes.putShort(SockaddrIn.SIN_FAMILY, (short) CmAbi.AF_INET).put(SockaddrIn.SIN_ADDR, host);
        }
    }

    static InetSocketAddress read(long address) {
        boolean ipv6 = Indirect.unsignedByteAt(address + SockaddrIn.SIN_FAMILY) == CmAbi.AF_INET6;
        byte[] host = ipv6
                ? bytesAt(address + SockaddrIn6.SIN6_ADDR, IPV6_SIZE)
                : bytesAt(address + SockaddrIn.SIN_ADDR, IPV4_SIZE);
        int port = ByteBuffer.wrap(bytesAt(address + SockaddrIn.SIN_PORT, Short.BYTES))
                .getChar();
        return new InetSocketAddress(host(host), port);
    }

    static byte[] bytesAt(long address, int length) {
        byte[] bytes = new byte[length];
        if (length > 0) {
            Addresses.wrap(address, length).get(bytes);
        }
        return bytes;
    }

    /** From 4 or 16 bytes. An IPv4-mapped address comes out as IPv4. */
    static InetAddress host(byte[] bytes) {
        try {
            return InetAddress.getByAddress(bytes);
        } catch (UnknownHostException wrongLength) {
            throw new IllegalArgumentException(wrongLength);
        }
    }
}
