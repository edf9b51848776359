package io.weft.provider.rdma;

import io.weft.api.Address;
import io.weft.api.Capability;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.spi.Connection;
import io.weft.spi.DomainContext;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Inbox;
import io.weft.spi.Listener;
import io.weft.spi.Offer;
import io.weft.spi.Region;
import io.weft.spi.RegionBinding;
import io.weft.spi.SharedMemory;
import io.weft.spi.Transport;
import io.weft.spi.TransportDomain;
import io.weft.spi.support.UdpTransport;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One domain. It opens a port's device for the first endpoint or region there. */
final class RdmaDomain implements TransportDomain {
    private final DomainContext context;
    private final Offer offer;
    private final ActivePort port;
    private final RegionTable regions = new RegionTable();
    private final boolean named;
    private final List<ActivePort> others;
    private final Function<ActivePort, Device> opener;
    private final Map<ActivePort, Device> devices = new HashMap<>();

    /** The domain is named if the application asked for this provider, and not for whichever is best. A reliable-datagram endpoint moves to one of the other ports if that has its address. */
    RdmaDomain(
            DomainContext context,
            Offer offer,
            ActivePort port,
            List<ActivePort> others,
            boolean named,
            Function<ActivePort, Device> opener) {
        this.context = context;
        this.others = others;
        this.offer = offer;
        this.port = port;
        this.named = named;
        this.opener = opener;
    }

    private Device device() {
        return devices.computeIfAbsent(port, opener);
    }

    private ActivePort portOf(InetAddress host) {
        return others.isEmpty() || host.isLoopbackAddress() || host.isAnyLocalAddress() || port.has(host)
                ? port
                : others.stream()
                        .filter(other -> other.address() != null && other.has(host))
                        .findAny()
                        .orElse(port);
    }

    @Override
    public Transport openTransport(EndpointSpec spec, Transport.Owner owner) {
        if (offer.scheme().equals(UdpTransport.SCHEME)) {
            return openUdp(spec, owner);
        } else if (spec.type() != EndpointType.DATAGRAM) {
            ActivePort chosen = portOf(spec.localSocket().getAddress());
            return FramedTransport.open(devices.computeIfAbsent(chosen, opener), place(chosen, spec), regions, owner);
        } else if (spec.local() != null) {
            throw new WeftException(ErrorCode.UNSUPPORTED, "the device chooses the address of a datagram endpoint");
        }
        return new DatagramTransport(device());
    }

    /** The card serves an endpoint at one of its IPv4 addresses. */
    private Transport openUdp(EndpointSpec spec, Transport.Owner owner) {
        InetAddress host = spec.localSocket().getAddress();
        ActivePort chosen = portOf(host);
        boolean byCard = host instanceof Inet4Address
                && !host.isLoopbackAddress()
                && !host.isAnyLocalAddress()
                && chosen.has(host)
                && KernelTables.mayUseRawPackets();
        Device device = byCard ? devices.computeIfAbsent(chosen, opener) : null;
        UdpTransport endpoint = new UdpTransport(context, spec, owner);
        if (device != null) {
            FrameBypass.add(device, endpoint);
        }
        return endpoint;
    }

    @Override
    public Listener listen(EndpointSpec spec, Listener.Owner owner) {
        return new CmListener(device(), place(port, spec), caller -> owner.requested(new RawRequest(device(), caller)));
    }

    @Override
    public Connection connect(EndpointSpec spec, Address listener, byte[] data, Inbox inbox) {
        InetSocketAddress from = place(port, spec).socket();
        RawConnection connection = new RawConnection(device(), listener);
        connection.dial(from, data, inbox);
        return connection;
    }

    /** RDMA has no loopback interface, so the port's own address stands in, for callers from this host alone. */
    private CmListener.Place place(ActivePort on, EndpointSpec spec) {
        InetAddress own = on.address();
        if (own == null) {
            throw new WeftException(
                    ErrorCode.UNAVAILABLE, offer.device() + " needs an IP address for connections; give it one");
        }
        InetSocketAddress asked = spec.localSocket();
        InetAddress host = asked.getAddress();
        if (host.isLoopbackAddress()) {
            return new CmListener.Place(new InetSocketAddress(own, asked.getPort()), true);
        } else if (on.has(host)) {
            return new CmListener.Place(asked, false);
        } else if (!named && asked.getPort() == 0) {
            // Link asks for the address of its control connection, which is often on another network.
            return new CmListener.Place(new InetSocketAddress(own, 0), false);
        } else if (host.isAnyLocalAddress()) {
            return new CmListener.Place(asked, false);
        }
        throw new WeftException(
                ErrorCode.INVALID,
                host.getHostAddress() + " is no address of " + offer.device() + ", which has " + own.getHostAddress());
    }

    @Override
    public @Nullable RegionBinding register(Region region) {
        if (offer.type() == EndpointType.RELIABLE_DATAGRAM) {
            return regions.add(region);
        } else if (!offer.has(Capability.RMA)) {
            return null;
        } else if (!region.buffer().isDirect()) {
            throw new WeftException(
                    ErrorCode.UNSUPPORTED,
                    "the device cannot reach the heap: register a direct buffer, or use reliable-datagram endpoints");
        }
        return region.length() == 0 ? null : device().memory.expose(region);
    }

    @Override
    public void allocationClosing(SharedMemory allocation) {
        devices.values().forEach(device -> device.memory.allocationClosing(allocation));
    }

    @Override
    public void close() {
        devices.values().forEach(Device::close);
        devices.clear();
    }
}
