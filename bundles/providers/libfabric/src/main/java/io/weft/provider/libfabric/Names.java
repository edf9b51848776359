package io.weft.provider.libfabric;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.spi.EndpointSpec;
import java.net.Inet4Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Converts between Weft's addresses and a provider's names. Immutable.
 *
 * @param scheme the scheme of the addresses
 * @param format the form of the names
 */
record Names(String scheme, Format format) {
    enum Format {
        /** {@code sockaddr_in}: | family: u16, native | port: u16 | host: 4 bytes | 8 zeros |. */
        SOCKET,
        /** {@code fi_shm://NAME} and a zero. The address keeps NAME. */
        TEXT,
        /** The provider's own bytes, which the address has in hexadecimal. */
        BINARY
    }

    private static final short AF_INET = 2;
    private static final int PORT = 2;
    private static final int HOST = PORT + 2;
    private static final int SOCKET_SIZE = HOST + 4 + 8;

    /** The name to bind: empty for the provider's choice. */
    byte[] local(EndpointSpec spec) {
        if (format == Format.SOCKET) {
            return encode(spec.localSocket());
        } else if (spec.local() != null) {
            throw new WeftException(ErrorCode.UNSUPPORTED, scheme + " endpoints choose their own addresses");
        }
        return new byte[0];
    }

    /** A peer's name, padded so that libfabric never reads past it. */
    byte[] encode(Address address) {
        try {
            return Arrays.copyOf(
                    switch (format) {
                        case SOCKET -> encode(address.toSocketAddress());
                        case TEXT ->
                            (scheme.replace('-', '_') + "://" + address.host()).getBytes(StandardCharsets.UTF_8);
                        case BINARY -> HexFormat.of().parseHex(address.host());
                    },
                    2 * Calls.NAME_SIZE);
        } catch (IllegalArgumentException notHex) {
            throw new WeftException(ErrorCode.INVALID, address + " is not the address of an endpoint", notHex);
        }
    }

    private static byte[] encode(InetSocketAddress socket) {
        if (!(socket.getAddress() instanceof Inet4Address host)) {
            throw new WeftException(ErrorCode.UNSUPPORTED, "the libfabric bridge needs IPv4, and not " + socket);
        }
        return ByteBuffer.allocate(SOCKET_SIZE)
                .putShort(PORT, (short) socket.getPort())
                .put(HOST, host.getAddress())
                .order(ByteOrder.nativeOrder())
                .putShort(0, AF_INET)
                .array();
    }

    Address decode(byte[] name) {
        return switch (format) {
            case SOCKET ->
                new Address(
                        scheme,
                        IntStream.range(HOST, HOST + 4)
                                .mapToObj(i -> Integer.toString(name[i] & 0xff))
                                .collect(Collectors.joining(".")),
                        ByteBuffer.wrap(name).getChar(PORT));
            case TEXT -> new Address(scheme, Calls.text(name).replaceFirst("^\\w+://", ""), Address.NO_PORT);
            case BINARY -> new Address(scheme, HexFormat.of().formatHex(name), Address.NO_PORT);
        };
    }
}
