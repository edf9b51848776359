package io.weft.spi.support;

import io.weft.api.Address;
import io.weft.api.Capability;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Limits;
import io.weft.api.WeftException;
import io.weft.spi.Channel;
import io.weft.spi.DomainContext;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Header;
import io.weft.spi.Inbox;
import io.weft.spi.Offer;
import io.weft.spi.Outbound;
import io.weft.spi.Setting;
import io.weft.spi.Source;
import io.weft.spi.Transport;
import io.weft.spi.TransportDomain;
import io.weft.spi.Watch;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjLongConsumer;

/**
 * A datagram endpoint over UDP: one socket, and one more for each multicast group. A device may carry datagrams past
 * them. Used under the gate.
 */
public final class UdpTransport implements Transport {
    /** A way around the kernel, whose arrivals go to {@link #deliver}. */
    public interface Bypass {
        Path to(InetSocketAddress destination);

        /** Takes a group's datagrams, until the result runs. */
        Runnable join(InetSocketAddress group);

        /** Starts what its paths have taken. */
        void flush();

        /** Whether all that has left. */
        boolean drained();

        void report(ObjLongConsumer<String> counters);

        void close();
    }

    /** A bypass's way to one destination. */
    public interface Path {
        Outcome send(Outbound message);
    }

    /** What became of a datagram on a path. */
    public enum Outcome {
        TAKEN,
        FULL,
        /** The kernel is to send it. */
        DECLINED
    }

    public static final String SCHEME = "udp";

    /** What one Ethernet frame carries over IPv4, and C libfabric's limit. */
    public static final int MESSAGE_SIZE = 1472;

    private static final Setting<Integer> SENDER_LIMIT = Setting.count(
            "udp.sender.limit",
            1024,
            1,
            1 << 20,
            "Senders that an endpoint keeps track of. One more pushes out the one silent for longest.");
    private static final Setting<Long> BUFFER_SIZE = Setting.size(
            "udp.buffer.size", "4m", 4096, 1 << 30, "The receive buffer to ask for; the system may grant less.");
    public static final Setting<Integer> MULTICAST_TTL =
            Setting.count("udp.multicast.ttl", 1, 0, 255, "How far multicast travels: 1 is the local network.");

    /** Those that it reads, which the udp provider declares. */
    public static final List<Setting<?>> SETTINGS = List.of(SENDER_LIMIT, BUFFER_SIZE, MULTICAST_TTL);

    private static final ThrottledLog LOG = new ThrottledLog(UdpTransport.class);

    /** Any datagram fits, so that one longer than its receive is reported with its true length. */
    private static final int LARGEST_DATAGRAM = 65_536;

    private final DomainContext context;
    private final InetSocketAddress local;
    private final DatagramChannel socket;
    private final Watch watch;
    private final UdpOutbox outbox;
    private final UdpPeers peers;
    private final Header header = new Header();
    private final ByteBuffer arrival = ByteBuffer.allocateDirect(LARGEST_DATAGRAM);
    private final Map<InetSocketAddress, Watch> groups = new HashMap<>();

    public UdpTransport(DomainContext context, EndpointSpec spec, Owner owner) {
        this.context = context;
        int senderLimit = context.settings().get(SENDER_LIMIT);
        int hops = context.settings().get(MULTICAST_TTL);
        InetSocketAddress wanted = spec.localSocket();
        socket = bind(wanted, fresh -> fresh.setOption(StandardSocketOptions.IP_MULTICAST_TTL, hops));
        local = new InetSocketAddress(wanted.getAddress(), socket.socket().getLocalPort());
        watch = context.watch(this::poll, Source.Cost.SYSCALL, socket);
        outbox = new UdpOutbox(socket, watch);
        peers = new UdpPeers(owner, outbox, senderLimit);
    }

    /** What such endpoints can do. */
    public static Offer offer(String backend, int rank) {
        return Offer.of(SCHEME, backend, rank, EndpointType.DATAGRAM)
                .with(
                        Capability.MESSAGES,
                        Capability.CANCEL,
                        Capability.DIRECTED_RECEIVE,
                        Capability.SOURCE,
                        Capability.MULTI_RECEIVE,
                        Capability.SHARED_RECEIVE,
                        Capability.MULTICAST,
                        Capability.REMOTE_PEERS)
                .withLimits(Limits.NONE
                        .withMessageSize(MESSAGE_SIZE)
                        .withInjectSize(Limits.FULL.injectSize())
                        .withSegments(Limits.FULL.segments()));
    }

    /** A domain that has these endpoints and nothing else. */
    public static TransportDomain domain(DomainContext context) {
        return new TransportDomain() {
            @Override
            public Transport openTransport(EndpointSpec spec, Transport.Owner owner) {
                return new UdpTransport(context, spec, owner);
            }

            @Override
            public void close() {}
        };
    }

    /** Before its first use. */
    public void use(Bypass bypass) {
        outbox.bypass = bypass;
    }

    /** Hands over a datagram, or drops it. The header has its length, and any remote data. */
    public void deliver(InetSocketAddress sender, Header datagram, ByteBuffer bytes, int offset) {
        peers.deliver(sender, datagram, bytes, offset);
    }

    private DatagramChannel bind(InetSocketAddress address, Sockets.Preparation preparation) {
        int bufferSize = context.settings().get(BUFFER_SIZE).intValue();
        return Sockets.bindDatagrams(
                address, fresh -> preparation.apply(fresh.setOption(StandardSocketOptions.SO_RCVBUF, bufferSize)));
    }

    private int poll() {
        return outbox.retry() + receive(socket);
    }

    private int receive(DatagramChannel from) {
        try {
            InetSocketAddress sender = (InetSocketAddress) from.receive(arrival.clear());
            if (sender == null) {
                return 0;
            }
            header.length = arrival.position();
            deliver(sender, header, arrival, 0);
            return 1;
        } catch (IOException fault) {
            LOG.warn("cannot receive at " + address() + ": " + Sockets.explain(fault));
            return 0;
        }
    }

    @Override
    public Address address() {
        return Address.of(SCHEME, local);
    }

    @Override
    public Channel open(Address peer, Inbox inbox) {
        return peers.open(reachable(peer), inbox);
    }

    private InetSocketAddress reachable(Address peer) {
        InetSocketAddress remote = peer.toSocketAddress();
        if (remote.getPort() == 0 || !Sockets.family(remote).equals(Sockets.family(local))) {
            throw new WeftException(
                    ErrorCode.UNREACHABLE, peer + " needs a port other than 0, and the IP version of " + address());
        }
        return Sockets.destination(remote);
    }

    /** A socket that is bound to a host's address hears no multicast, so each group has one bound to the group's. */
    @Override
    public Runnable join(Address group) {
        InetSocketAddress address = reachable(group);
        if (!address.getAddress().isMulticastAddress()) {
            throw new WeftException(ErrorCode.INVALID, group + " is not a multicast address");
        }
        if (groups.containsKey(address)) {
            throw new WeftException(ErrorCode.IN_USE, address() + " has already joined " + group);
        }
        DatagramChannel member = bind(address, fresh -> {
            NetworkInterface network = network();
            socket.setOption(StandardSocketOptions.IP_MULTICAST_IF, network);
            fresh.setOption(StandardSocketOptions.SO_REUSEADDR, true).join(address.getAddress(), network);
        });
        Watch membership = context.watch(() -> receive(member), Source.Cost.SYSCALL, member);
        groups.put(address, membership);
        Runnable leave = outbox.bypass == null ? () -> {} : outbox.bypass.join(address);
        return () -> {
            leave.run();
            groups.remove(address, membership);
            membership.close();
        };
    }

    private NetworkInterface network() throws IOException {
        NetworkInterface network = NetworkInterface.getByInetAddress(local.getAddress());
        if (network == null) {
            throw new WeftException(
                    ErrorCode.INVALID,
                    address() + " names no network interface; to join a group, open it at the address of one");
        }
        return network;
    }

    @Override
    public void close() {
        if (outbox.bypass != null) {
            outbox.bypass.close();
        }
        groups.values().forEach(Watch::close);
        watch.close();
    }
}
