package io.weft.api;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Where an endpoint is reached, such as {@code weft://host:7000}, {@code tcp://[::1]:7000} or {@code shm://name}.
 * Immutable.
 *
 * @param scheme the family of providers that understand the address, in lower case
 * @param host a host name, an IP address without brackets, or a name of the provider's own
 * @param port 0 to 65535, where 0 asks a listener for any free port; or {@link #NO_PORT}
 */
public record Address(String scheme, String host, int port) {
    public static final int NO_PORT = -1;

    private static final Pattern SCHEME = Pattern.compile("[a-z][a-z0-9-]{0,31}");
    private static final Pattern HOST = Pattern.compile("[A-Za-z0-9_.:%-]{1,255}");
    private static final Pattern TEXT =
            Pattern.compile("([A-Za-z0-9-]+)://(?:\\[([^\\]]+)]|([^:/\\[\\]]+))(?::([0-9]{1,5}))?/?");

    public Address {
        if (!SCHEME.matcher(scheme).matches()) {
            throw new IllegalArgumentException("a scheme is up to 32 lower-case letters, digits and '-'");
        }
        if (!HOST.matcher(host).matches()) {
            throw new IllegalArgumentException("a host or name is 1 to 255 letters, digits and characters of _.:%-");
        }
        if (port < NO_PORT || port > 0xffff) {
            throw new IllegalArgumentException("port " + port + " is not between 0 and 65535");
        }
    }

    /** Reads {@code scheme://host:port} or {@code scheme://name}. */
    public static Address parse(String text) {
        var parts = TEXT.matcher(text.strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not an address: write scheme://host:port or scheme://name");
        }
        return new Address(
                parts.group(1).toLowerCase(Locale.ROOT),
                parts.group(2) != null ? parts.group(2) : parts.group(3),
                parts.group(4) != null ? Integer.parseInt(parts.group(4)) : NO_PORT);
    }

    /** The numeric form of a resolved socket address. */
    public static Address of(String scheme, InetSocketAddress socket) {
        return new Address(scheme, socket.getAddress().getHostAddress(), socket.getPort());
    }

    /** Converts to a socket address. It blocks for a name lookup unless the host is numeric. */
    public InetSocketAddress toSocketAddress() {
        if (port == NO_PORT) {
            throw new WeftException(ErrorCode.INVALID, this + " needs a port");
        }
        try {
            return new InetSocketAddress(InetAddress.getByName(host), port);
        } catch (UnknownHostException unknown) {
            throw new WeftException(ErrorCode.UNREACHABLE, "no host is called " + host, unknown);
        }
    }

    @Override
    public String toString() {
        return scheme + "://" + (host.contains(":") ? "[" + host + "]" : host) + (port == NO_PORT ? "" : ":" + port);
    }
}
