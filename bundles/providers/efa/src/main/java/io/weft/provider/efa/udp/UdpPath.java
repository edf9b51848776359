package io.weft.provider.efa.udp;

import io.weft.api.Address;
import io.weft.api.Failure;
import io.weft.provider.efa.device.Device;
import io.weft.provider.efa.device.Path;
import io.weft.provider.efa.device.RawAddress;
import io.weft.provider.efa.device.SequenceWindow;
import io.weft.spi.Segments;
import io.weft.spi.support.Protocol;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.function.ObjLongConsumer;

/** One session with one peer. It packs packets into datagrams, and unpacks the peer's. Used under the gate. */
final class UdpPath extends Path {
    /** An EFA device's packet, so that the protocol's thresholds mean here what they mean there. */
    private static final int LARGEST_PACKET = 8928;

    /** Close to the wrap, so that every long session crosses it early. */
    private static final int FIRST_SEQUENCE = -64;

    /** So many batches between two polls leave at once; more share datagrams until the next poll. */
    private static final int BURST = 8;

    private static final int DATAGRAMS_PER_ACK = 16;
    private static final int BYTES_PER_ACK = 120_000;

    final InetSocketAddress remote;
    final int id;
    final SendWindow outgoing;
    private final SequenceWindow incoming = new SequenceWindow(FIRST_SEQUENCE);
    private final UdpDevice device;
    private final Device.Owner owner;
    private final int packetSize;
    private int echo;
    private int datagramsToAcknowledge;
    private int bytesToAcknowledge;
    private int burst;
    private long burstPoll;
    private long duplicates;
    private boolean knocked;
    private boolean closed;

    /** Whether a knock has reached the peer, so that one that is refused proves it gone. */
    boolean answersKnocks;

    /** The peer's id for the session; 0 until it is known. */
    int remoteId;

    // The device's lists that hold it.
    boolean unsettled;
    boolean timed;

    UdpPath(UdpDevice device, Device.Owner owner, InetSocketAddress remote, int id, int datagramSize) {
        this.device = device;
        this.owner = owner;
        this.remote = remote;
        this.id = id;
        packetSize = Math.min(LARGEST_PACKET, datagramSize - Datagram.BODY - Datagram.PACKET_PREFIX);
        outgoing = new SendWindow(device.pool, this::emit, datagramSize, FIRST_SEQUENCE);
    }

    static boolean opensSession(ByteBuffer datagram) {
        return datagram.get(Datagram.KIND) == Datagram.DATA && datagram.getInt(Datagram.SEQUENCE) == FIRST_SEQUENCE;
    }

    @Override
    public Address address() {
        return Address.of(RawAddress.SCHEME, remote);
    }

    @Override
    public int connectionId() {
        return 0;
    }

    @Override
    public int packetSize() {
        return packetSize;
    }

    @Override
    public boolean hasRoom() {
        return !closed && outgoing.hasRoom();
    }

    @Override
    public void send(ByteBuffer header, int headerLength, Segments payload, int position, int length) {
        Datagram datagram = outgoing.roomFor(headerLength + length);
        int at = datagram.length + Datagram.PACKET_PREFIX;
        datagram.bytes.clear().putShort(datagram.length, (short) (headerLength + length));
        Segments.copy(header, 0, datagram.bytes, at, headerLength);
        if (length > 0) {
            payload.copyTo(position, datagram.bytes, at + headerLength, length);
        }
        datagram.length = at + headerLength + length;
        device.settleLater(this);
    }

    @Override
    public void flush() {
        if (burstPoll != device.polls) {
            burstPoll = device.polls;
            burst = 0;
        }
        if (!closed && burst++ < BURST) {
            transmit();
        }
    }

    private boolean transmit() {
        boolean taken = outgoing.transmit();
        device.time(this);
        return taken;
    }

    private boolean emit(Datagram datagram, int sequence) {
        ByteBuffer bytes = header(datagram.bytes, Datagram.DATA)
                .putInt(Datagram.SEQUENCE, sequence)
                .putInt(Datagram.STAMP, datagram.stamp);
        if (!device.emit(bytes.limit(datagram.length), remote)) {
            return false;
        }
        if (!incoming.hasGaps()) {
            datagramsToAcknowledge = 0;
            bytesToAcknowledge = 0;
        }
        return true;
    }

    private ByteBuffer header(ByteBuffer bytes, byte kind) {
        return Datagram.begin(bytes, kind, id, remoteId)
                .putInt(Datagram.ECHO, echo)
                .putInt(Datagram.ACKNOWLEDGED, incoming.expected());
    }

    void acknowledge() {
        ByteBuffer bytes = header(device.control, Datagram.ACK);
        device.emit(bytes.limit(Datagram.BODY + incoming.describe(bytes, Datagram.BODY)), remote);
        datagramsToAcknowledge = 0;
        bytesToAcknowledge = 0;
    }

    /**
     * Sends what is waiting, and returns whether nothing is left.
     *
     * @param idle whether to acknowledge too, having waited in vain for an answer to carry that
     */
    boolean settle(boolean idle) {
        if (closed) {
            return true;
        }
        boolean taken = transmit();
        if (idle && datagramsToAcknowledge > 0) {
            acknowledge();
        }
        return taken && datagramsToAcknowledge == 0;
    }

    /**
     * Takes a datagram of this session.
     *
     * @throws WeftException {@code PROTOCOL} if it makes no sense
     */
    void receive(ByteBuffer datagram, int length) {
        int acknowledged = datagram.getInt(Datagram.ACKNOWLEDGED);
        int echoed = datagram.getInt(Datagram.ECHO);
        Protocol.require(outgoing.isPossible(acknowledged), "it acknowledged what was never sent");
        boolean advanced = outgoing.acknowledge(acknowledged, echoed);
        device.settleLater(this);
        if (datagram.get(Datagram.KIND) == Datagram.ACK) {
            outgoing.select(acknowledged, echoed, datagram, Datagram.BODY, length - Datagram.BODY);
        } else if (owner.accepts(this)) {
            take(datagram, length);
        }
        if (advanced && !closed) {
            knocked = knocked || device.knocks.start(this);
            owner.advanced(this);
        }
    }

    private void take(ByteBuffer datagram, int length) {
        int stamp = datagram.getInt(Datagram.STAMP);
        if (stamp - echo > 0) {
            echo = stamp;
        }
        boolean hadGaps = incoming.hasGaps();
        if (!incoming.add(datagram.getInt(Datagram.SEQUENCE))) {
            duplicates++;
            acknowledge();
            return;
        }
        bytesToAcknowledge += length;
        if (++datagramsToAcknowledge >= DATAGRAMS_PER_ACK
                || bytesToAcknowledge >= BYTES_PER_ACK
                || hadGaps
                || incoming.hasGaps()) {
            acknowledge();
        }
        int at = Datagram.BODY;
        do {
            Protocol.require(length - at >= Datagram.PACKET_PREFIX, "a datagram ends before its packet");
            int size = Short.toUnsignedInt(datagram.getShort(at));
            at += Datagram.PACKET_PREFIX;
            Protocol.require(size <= length - at, "a datagram ends inside a packet");
            owner.received(this, datagram, at, size);
            at += size;
        } while (at < length && !closed);
    }

    /** No acknowledgement came in time. Once is no more than a lost datagram. */
    void timedOut(long now) {
        if (outgoing.timedOut(now) > 1 && (answersKnocks || remoteId == 0)) {
            device.knocks.start(this);
        }
    }

    boolean isClosed() {
        return closed;
    }

    /** Closes it, because of the peer. */
    void fail(Failure cause) {
        if (!closed) {
            close();
            owner.broken(this, cause);
        }
    }

    @Override
    public long sent() {
        return outgoing.packetsSent;
    }

    @Override
    public long delivered() {
        return outgoing.packetsDelivered;
    }

    @Override
    public void report(ObjLongConsumer<String> counters) {
        outgoing.report(counters);
        counters.accept("efa.udp.duplicates", duplicates);
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        if (remoteId != 0) {
            acknowledge();
            device.reset(remote, remoteId);
        }
        device.forget(this);
    }
}
