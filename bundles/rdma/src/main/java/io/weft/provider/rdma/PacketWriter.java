package io.weft.provider.rdma;

import io.weft.api.WeftException;
import io.weft.ibverbs.VerbsAbi;
import io.weft.spi.Outbound;
import io.weft.spi.support.Fragmenter;
import io.weft.spi.support.HeaderCodec;
import io.weft.spi.support.Protocol;
import java.util.ArrayDeque;
import java.util.function.BooleanSupplier;

/** Packs frames into {@link Packets}, within the peer's credits. Frames that wait together share a packet. */
final class PacketWriter extends Fragmenter implements QueuePair.Sent {
    /** Stands for a packet whose bytes went in its request, and for none. */
    private static final Extent NO_PACKET = new Extent();

    long packets;
    long creditWaits;

    private final QueuePair queues;
    private final PacketPool pool;
    private final BooleanSupplier held;
    private final int slots;

    /** What the device holds, oldest first. */
    private final ArrayDeque<Extent> inFlight = new ArrayDeque<>(2);

    private int peerSlots;
    private int credits;
    private int owed;
    private Extent packet = NO_PACKET;

    /** How much of the open packet is filled: 0 while none is open. */
    private int filled;

    /** This side has that many slots for the peer's packets. No frame is written while {@code held} is true. */
    PacketWriter(QueuePair queues, PacketPool pool, int slots, BooleanSupplier held) {
        super(true);
        this.queues = queues;
        this.pool = pool;
        this.slots = slots;
        this.held = held;
    }

    void start(int slotsOfPeer) {
        peerSlots = slotsOfPeer;
        credits = slotsOfPeer;
    }

    void grant(int returned) {
        Protocol.require(returned >= 0 && returned <= peerSlots - credits, "it returned credits that it never had");
        credits += returned;
    }

    /** One of this side's slots is free again. */
    void owe() {
        owed++;
    }

    /** Returns true if the frame has been copied; otherwise it is completed later. */
    boolean write(Outbound frame) {
        boolean first = !hasWaiting();
        boolean copied = send(frame);
        if (first && !copied) {
            creditWaits++;
            // It may have met a fault, which only a poll can report.
            queues.heat();
        }
        return copied;
    }

    @Override
    protected int writeFirst(Outbound frame) {
        int size = HeaderCodec.size(frame);
        if (!reserve(frame.length <= Packets.EAGER_LIMIT ? size + frame.length : size)) {
            return NO_ROOM;
        }
        HeaderCodec.write(frame, packet.buffer, packet.offset + filled);
        filled += size;
        return 0;
    }

    @Override
    protected int writeNext(Outbound frame, int position) {
        if (!reserve(1)) {
            return NO_ROOM;
        }
        int piece = Math.min(frame.length - position, Packets.SIZE - filled);
        // The padding would have bytes of the packet's last use, which may have been for another peer.
        packet.buffer.putLong(packet.offset + filled + Packets.padded(piece) - Long.BYTES, 0);
        frame.payload.copyTo(position, packet.buffer, packet.offset + filled, piece);
        filled += Packets.padded(piece);
        return piece;
    }

    private boolean reserve(int room) {
        if (held.getAsBoolean()) {
            return false;
        } else if (filled > 0) {
            if (Packets.SIZE - filled >= room) {
                return true;
            }
            seal();
        }
        if (credits == 0 || !open()) {
            return false;
        }
        credits--;
        return true;
    }

    private boolean open() {
        if (inFlight.size() == slots || queues.isClosed() || queues.hasFailed()) {
            return false;
        }
        try {
            Extent taken = pool.take(inFlight.isEmpty());
            if (taken != null) {
                packet = taken;
                filled = Packets.FRAMES;
            }
        } catch (WeftException refused) {
            queues.fail(refused.failure());
        }
        return filled > 0;
    }

    private void seal() {
        packet.buffer
                .putInt(packet.offset + Packets.CREDITS, owed)
                .putInt(packet.offset + Packets.FEATURES, Packets.DESCRIBES_REGIONS);
        owed = 0;
        WorkRequest request = queues.request;
        request.opcode = VerbsAbi.IBV_WR_SEND;
        request.inline = filled <= queues.inlineSize;
        request.local.set(packet, 0, filled);
        filled = 0;
        packets++;
        queues.post(this);
        inFlight.add(request.inline ? NO_PACKET : packet);
        if (request.inline) {
            pool.give(packet);
        }
    }

    /** Sends the open packet, or else the credits if enough are owed. */
    void flush() {
        if (filled > 0 || (2 * owed >= slots && open())) {
            seal();
        }
        queues.ring();
    }

    @Override
    public void sent() {
        Extent done = inFlight.remove();
        if (done.length > 0) {
            pool.give(done);
        }
    }

    /** Whether the peer's device has every packet. */
    boolean drained() {
        return inFlight.isEmpty() && filled == 0;
    }

    void release() {
        forget();
        if (filled > 0) {
            pool.give(packet);
            filled = 0;
        }
        while (!inFlight.isEmpty()) {
            sent();
        }
    }
}
