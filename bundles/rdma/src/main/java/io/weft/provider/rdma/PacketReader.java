package io.weft.provider.rdma;

import io.weft.spi.Header;
import io.weft.spi.Inbound;
import io.weft.spi.support.Exchange;
import io.weft.spi.support.HeaderCodec;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Keeps receives posted for {@link Packets}, and takes their frames to an {@link Exchange}. */
final class PacketReader {
    /** One receive buffer. */
    private static final class Slot {
        final Extent extent = new Extent();
        int length;
    }

    private final QueuePair queues;
    private final PacketWriter writer;
    private final int slots;
    private final ByteBuffer bytes;
    private final ArrayDeque<Slot> onDevice;
    private final ArrayDeque<Slot> arrived;
    private final Header header = new Header();
    private int position = Packets.FRAMES;
    private boolean paused;

    // Of a long frame that is under way.
    private @Nullable Inbound target;
    private int copied;
    private int remaining;

    /** The memory holds that many packets, and the spare ones. */
    PacketReader(QueuePair queues, PacketWriter writer, Extent memory, int slots) {
        this.queues = queues;
        this.writer = writer;
        this.slots = slots;
        bytes = memory.buffer;
        onDevice = new ArrayDeque<>(slots + Packets.SPARE_RECEIVES);
        arrived = new ArrayDeque<>(slots);
        for (int i = 0; i < slots + Packets.SPARE_RECEIVES; i++) {
            Slot slot = new Slot();
            slot.extent.set(memory, i * Packets.SIZE, Packets.SIZE);
            onDevice.add(slot);
        }
    }

    void start() {
        onDevice.forEach(slot -> queues.receive(slot.extent));
    }

    int work(Exchange exchange) {
        int work = 0;
        // Credits count at once, even behind a frame that has to wait.
        for (Ledger ledger = queues.ledger; ledger.hasArrival(); ledger.take(), work++) {
            Slot slot = onDevice.remove();
            slot.length = ledger.length();
            Protocol.require(
                    ledger.kind() == Ledger.SEND && slot.length >= Packets.FRAMES && slot.length % Long.BYTES == 0,
                    "a packet is malformed");
            writer.grant(bytes.getInt(slot.extent.offset + Packets.CREDITS));
            if (slot.length == Packets.FRAMES) {
                repost(slot);
            } else {
                Protocol.require(arrived.size() < slots, "it sends with no credit");
                arrived.add(slot);
            }
        }
        for (; !paused && !arrived.isEmpty(); work++) {
            paused = !present(arrived.element(), exchange);
            if (!paused) {
                position = Packets.FRAMES;
                repost(arrived.remove());
                writer.owe();
            }
        }
        return work;
    }

    private void repost(Slot slot) {
        onDevice.add(slot);
        queues.receive(slot.extent);
    }

    /** Returns false if a frame has to wait. */
    private boolean present(Slot slot, Exchange exchange) {
        while (position < slot.length) {
            int at = slot.extent.offset + position;
            int available = slot.length - position;
            if (target != null) {
                continueFrame(target, at, Math.min(available, remaining));
                continue;
            }
            int size = HeaderCodec.read(bytes, at, available, header);
            int length = header.length;
            if (length <= Packets.EAGER_LIMIT) {
                Protocol.require(length <= available - size, "a frame is cut short");
                if (!exchange.deliver(header, bytes, at + size)) {
                    return false;
                }
                position += Packets.padded(length);
            } else {
                target = exchange.begin(header);
                if (target == null) {
                    return false;
                }
                copied = 0;
                remaining = length;
            }
            position += size;
        }
        return true;
    }

    private void continueFrame(Inbound frame, int at, int piece) {
        frame.bytes.copyFrom(copied, bytes, at, piece);
        copied += piece;
        remaining -= piece;
        position += Packets.padded(piece);
        if (remaining == 0) {
            target = null;
            frame.complete();
        }
    }

    boolean hasWork() {
        return queues.ledger.hasArrival() || (!paused && !arrived.isEmpty());
    }

    void resume() {
        if (paused) {
            paused = false;
            queues.watch.heat();
        }
    }

    void release() {
        target = null;
        arrived.clear();
    }
}
