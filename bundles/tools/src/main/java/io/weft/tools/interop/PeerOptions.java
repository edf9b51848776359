package io.weft.tools.interop;

import io.weft.api.EndpointType;
import io.weft.api.Hints;
import io.weft.tools.support.CommandFailure;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags by which libfabric's programs choose a provider and a local address. Not thread-safe. */
final class PeerOptions {
    /** The values of {@code -e}. */
    enum Kind {
        MSG(EndpointType.CONNECTED),
        RDM(EndpointType.RELIABLE_DATAGRAM),
        DGRAM(EndpointType.DATAGRAM);

        final EndpointType type;

        Kind(EndpointType type) {
            this.type = type;
        }
    }

    @Option(
            names = {"-p", "--provider"},
            paramLabel = "NAME",
            description = "The provider. Default: udp for datagrams, and otherwise tcp.")
    private @Nullable String provider;

    @Option(names = "-d", paramLabel = "DOMAIN", description = "The network interface, or the provider's device.")
    private @Nullable String domain;

    @Option(
            names = "-s",
            paramLabel = "HOST",
            description = "The local address. Default: loopback for a server, and for a client the route to it.")
    private @Nullable String source;

    @Option(names = "-6", description = "Use IPv6.")
    private boolean ipv6;

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A setting. Repeatable.")
    private Map<String, String> settings = new LinkedHashMap<>();

    Hints hints(Kind kind) throws IOException {
        String usual = kind == Kind.DGRAM ? "udp" : "tcp";
        Hints hints = Hints.any()
                .withProvider(provider == null ? usual : provider.strip().toLowerCase(Locale.ROOT))
                .withDevice(network() == null ? domain : null)
                .withType(kind.type);
        for (Map.Entry<String, String> setting : settings.entrySet()) {
            hints = hints.withSetting(setting.getKey().strip(), setting.getValue());
        }
        return hints;
    }

    private @Nullable NetworkInterface network() throws IOException {
        return domain == null ? null : NetworkInterface.getByName(domain);
    }

    /** Where this side listens, given the server's address if it is the client. */
    InetAddress localHost(@Nullable InetSocketAddress server) throws IOException {
        if (source != null) {
            return resolve(source);
        }
        NetworkInterface network = network();
        if (network != null) {
            // A C server's -6 covers only its control socket, so the version is that of its endpoint.
            boolean wantsIpv6 = server == null ? ipv6 : server.getAddress() instanceof Inet6Address;
            InetAddress found = network.inetAddresses()
                    .filter(address -> (address instanceof Inet6Address) == wantsIpv6 && !address.isLinkLocalAddress())
                    .findFirst()
                    .orElseThrow(() -> new CommandFailure(domain + " has no IPv" + (wantsIpv6 ? 6 : 4) + " address"));
            // Without its scope, which no peer's name for it has.
            return InetAddress.getByAddress(found.getAddress());
        }
        if (server == null) {
            return InetAddress.getByName(ipv6 ? "::1" : "127.0.0.1");
        }
        // Connecting a datagram socket picks the route, and sends nothing.
        try (DatagramSocket route = new DatagramSocket(null)) {
            route.connect(server);
            return route.getLocalAddress();
        }
    }

    /** Prefers an address of the chosen IP version. */
    InetAddress resolve(String host) throws UnknownHostException {
        InetAddress[] all = InetAddress.getAllByName(host);
        return Stream.of(all)
                .filter(address -> (address instanceof Inet6Address) == ipv6)
                .findFirst()
                .orElse(all[0]);
    }
}
