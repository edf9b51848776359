package io.weft.tools.support;

import io.weft.api.Address;
import io.weft.api.Capability;
import io.weft.api.EndpointType;
import io.weft.api.Hints;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that choose and set up a provider. Not thread-safe. */
public final class FabricOptions {
    @Option(
            names = {"-p", "--provider"},
            paramLabel = "NAME",
            description = "A provider, such as shm, tcp or rstream:tcp. Without it, link chooses a rail.")
    private @Nullable String provider;

    @Mixin
    private SettingOptions settings = new SettingOptions();

    public @Nullable String provider() {
        return provider == null ? null : provider.strip().toLowerCase(Locale.ROOT);
    }

    /** Hints for a reliable-datagram endpoint with tags. */
    public Hints hints() {
        return settings.hints()
                .withProvider(provider())
                .withType(EndpointType.RELIABLE_DATAGRAM)
                .withCapabilities(Capability.TAGGED);
    }

    /**
     * As {@link #hints()}, to call a peer. An endpoint is on loopback unless it is given an address, and only link calls
     * other hosts from there. Any other gets the address from which this host reaches the peer.
     */
    public Hints hintsToCall(@Nullable Address peer) {
        Hints hints = hints().withRemote(peer);
        if (peer == null || peer.port() <= 0 || peer.scheme().equals("weft")) {
            return hints;
        }
        try {
            for (InetAddress host : InetAddress.getAllByName(peer.host())) {
                InetAddress source = sourceFor(host, peer.port());
                if (source != null) {
                    return hints.withLocal(Address.of(peer.scheme(), new InetSocketAddress(source, 0)));
                }
            }
        } catch (UnknownHostException unknown) {
            throw new CommandFailure("no host is called " + peer.host());
        }
        throw new CommandFailure("this host has no route to " + peer);
    }

    /** Null if there is no route. Connecting a datagram socket sends nothing. */
    private static @Nullable InetAddress sourceFor(InetAddress host, int port) {
        if (host.isAnyLocalAddress()) {
            return new InetSocketAddress(host instanceof Inet4Address ? "127.0.0.1" : "::1", 0).getAddress();
        }
        try (var probe = new DatagramSocket()) {
            probe.connect(new InetSocketAddress(host, port));
            return probe.getLocalAddress();
        } catch (SocketException | UnsupportedAddressTypeException noRoute) {
            return null;
        }
    }

    /** These options, for a second container's command line. */
    List<String> arguments() {
        List<String> arguments = new ArrayList<>(settings.arguments());
        if (provider != null) {
            arguments.add("--provider=" + provider);
        }
        return arguments;
    }
}
