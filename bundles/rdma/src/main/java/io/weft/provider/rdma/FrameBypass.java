package io.weft.provider.rdma;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.ibverbs.VerbsAbi;
import io.weft.spi.Header;
import io.weft.spi.Outbound;
import io.weft.spi.support.ThrottledLog;
import io.weft.spi.support.UdpTransport;
import io.weft.spi.support.UdpTransport.Outcome;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * UDP over IPv4 on a raw-packet queue pair. The endpoint's sockets keep its port and its groups, and carry what the
 * card does not: fragments, datagrams within this host, and those to a neighbour that is not known yet.
 */
final class FrameBypass implements UdpTransport.Bypass, QueuePair.Sent {
    private static final ThrottledLog LOG = new ThrottledLog(FrameBypass.class);

    /** A longer frame than its receive would stop the queue pair, so any that a card takes must fit. */
    private static final int RECEIVE_SLOT = 10 << 10;

    private static final int SEND_SLOT = 1536;
    private static final int UNICAST_HOPS = 64;
    private static final long ROUTE_LIFE_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final class Route implements UdpTransport.Path {
        private final InetSocketAddress to;
        private byte @Nullable [] headers;
        private long expiry = System.nanoTime();

        Route(InetSocketAddress to) {
            this.to = to;
        }

        @Override
        public Outcome send(Outbound message) {
            boolean group = to.getAddress().isMulticastAddress();
            if ((!group || headers == null) && System.nanoTime() - expiry >= 0) {
                boolean known = headers != null;
                byte[] hop = group
                        ? KernelTables.macOfGroup(to.getAddress())
                        : KernelTables.nextHop(to.getAddress(), network);
                int hops = group ? device.get(UdpTransport.MULTICAST_TTL) : UNICAST_HOPS;
                headers = hop == null || hops == 0
                        ? null
                        : UdpFrame.headers(
                                hop, mac, vlan, local, to, Math.max(0, device.get(device.tuning.trafficClass)), hops);
                expiry = System.nanoTime() + (headers == null ? RETRY_NANOS : ROUTE_LIFE_NANOS);
                if (known && sending == 0) {
                    // The kernel confirms only the neighbours that it uses.
                    return Outcome.DECLINED;
                }
            }
            return headers == null || queues.isClosed() || UdpFrame.IP_AND_UDP + message.length > mtu
                    ? Outcome.DECLINED
                    : transmit(headers, message);
        }
    }

    private final Device device;
    private final Rings.Steering steering;
    private final UdpTransport endpoint;
    private final InetSocketAddress local;
    private final String network;
    private final byte[] mac;
    private final int mtu;
    private final int vlan;
    private final boolean stamps;
    private final int depth;
    private final QueuePair queues;
    private final DeviceMemory.Block block;
    private final ByteBuffer bytes;
    private final List<Long> flows = new ArrayList<>();
    private final Extent slot = new Extent();
    private final UdpFrame frame = new UdpFrame();
    private final Header header = new Header();
    private @Nullable InetSocketAddress sender;
    private int senderHost;
    private int sending;
    private int nextSend;
    private int nextArrival;
    private long sent;
    private long received;
    private long refused;

    private FrameBypass(Device device, UdpTransport endpoint) throws IOException {
        this.device = device;
        this.endpoint = endpoint;
        steering = Objects.requireNonNull(device.driver.steering());
        local = endpoint.address().toSocketAddress();
        NetworkInterface found = NetworkInterface.getByInetAddress(local.getAddress());
        mac = found == null ? new byte[0] : Objects.requireNonNullElse(found.getHardwareAddress(), new byte[0]);
        if (found == null || mac.length != UdpFrame.MAC) {
            throw new WeftException(ErrorCode.UNAVAILABLE, "no Ethernet interface has its address");
        }
        network = found.getName();
        mtu = found.getMTU();
        int chosen = device.get(RdmaSettings.UDP_VLAN);
        vlan = chosen < 0 ? steering.vlanOf(network) : chosen;
        stamps = device.get(RdmaSettings.UDP_TIMESTAMPS);
        depth = Math.min(
                device.get(device.tuning.queueDepth), device.port.attributes().queueDepth());
        queues = new QueuePair(device, Rings.Service.ETHERNET, depth, depth, null, this::poll);
        try {
            queues.activate(0, 0);
            block = device.memory.allocate(depth * (RECEIVE_SLOT + SEND_SLOT));
        } catch (WeftException refusal) {
            queues.close();
            throw refusal;
        }
        bytes = block.whole.buffer.duplicate().order(ByteOrder.BIG_ENDIAN);
        for (int i = 0; i < depth; i++) {
            queues.receive(receiveSlot(i));
        }
        queues.ring();
        steer(mac, local);
    }

    /** Leaves the endpoint to the kernel, with a warning, if the card refuses. */
    static void add(Device device, UdpTransport endpoint) {
        try {
            endpoint.use(new FrameBypass(device, endpoint));
        } catch (IOException | WeftException refusal) {
            LOG.warn("the kernel serves " + endpoint.address() + ", and not the card: " + refusal.getMessage());
        }
    }

    private Extent receiveSlot(int index) {
        slot.set(block.whole, index * RECEIVE_SLOT, RECEIVE_SLOT);
        return slot;
    }

    /** Returns the flow, or 0: then the frames still reach the socket. */
    private long steer(byte[] toMac, InetSocketAddress to) {
        long flow = queues.isClosed()
                ? 0
                : steering.steer(queues.handle(), device.port.attributes().number(), toMac, vlan, to);
        if (flow == 0) {
            LOG.warn("the kernel receives for " + to + ", since the card took no rule for it");
        } else {
            flows.add(flow);
        }
        return flow;
    }

    @Override
    public Runnable join(InetSocketAddress group) {
        Long flow = steer(KernelTables.macOfGroup(group.getAddress()), group);
        return () -> {
            if (flows.remove(flow)) {
                steering.release(flow);
            }
        };
    }

    @Override
    public UdpTransport.Path to(InetSocketAddress destination) {
        return new Route(destination);
    }

    private Outcome transmit(byte[] headers, Outbound message) {
        if (sending == depth) {
            return Outcome.FULL;
        }
        WorkRequest request = queues.request;
        request.local.set(block.whole, depth * RECEIVE_SLOT + nextSend * SEND_SLOT, headers.length + message.length);
        int payload = request.local.offset + headers.length;
        bytes.put(request.local.offset, headers);
        message.payload.copyTo(0, bytes, payload, message.length);
        UdpFrame.finish(bytes, payload, message.length);
        request.opcode = VerbsAbi.IBV_WR_SEND;
        request.inline = request.local.length <= queues.inlineSize;
        nextSend = (nextSend + 1) % depth;
        sending++;
        sent++;
        queues.post(this);
        return Outcome.TAKEN;
    }

    @Override
    public void sent() {
        sending--;
    }

    @Override
    public void flush() {
        queues.ring();
    }

    @Override
    public boolean drained() {
        return sending == 0 || queues.isClosed();
    }

    private int poll() {
        int work = queues.retire();
        for (Ledger ledger = queues.ledger; ledger.hasArrival() && !queues.isClosed(); work++) {
            int index = nextArrival;
            nextArrival = (nextArrival + 1) % depth;
            boolean sound = frame.parse(bytes, receiveSlot(index).offset, ledger.length(), vlan);
            header.flags = stamps ? Header.HAS_DATA : 0;
            header.data = stamps ? steering.nanosOf(device.verbs, ledger.mark()) : 0;
            ledger.take();
            if (sound) {
                received++;
                header.length = frame.payloadLength;
                endpoint.deliver(sender(), header, bytes, frame.payloadOffset);
            } else {
                refused++;
            }
            queues.receive(receiveSlot(index));
        }
        if (queues.hasFailed() && !queues.isClosed()) {
            LOG.warn("the kernel serves " + endpoint.address() + " from now on: "
                    + queues.failure().message());
            stop();
        }
        queues.ring();
        return work;
    }

    private InetSocketAddress sender() {
        if (sender == null || senderHost != frame.sourceHost || sender.getPort() != frame.sourcePort) {
            senderHost = frame.sourceHost;
            byte[] host = ByteBuffer.allocate(Integer.BYTES).putInt(senderHost).array();
            sender = new InetSocketAddress(SocketAddresses.host(host), frame.sourcePort);
        }
        return sender;
    }

    @Override
    public void report(ObjLongConsumer<String> counters) {
        counters.accept("udp.card.sent", sent);
        counters.accept("udp.card.received", received);
        counters.accept("udp.card.malformed", refused);
    }

    private void stop() {
        flows.forEach(steering::release);
        flows.clear();
        queues.close();
    }

    @Override
    public void close() {
        stop();
        block.close();
    }
}
