package io.weft.provider.efa.rxr;

import io.weft.api.Failure;
import io.weft.spi.Outbound;
import io.weft.spi.Segments;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The transfers whose bytes come to this side from one peer, in packets or by a read. Used under the gate. */
final class Sinks {
    private static final Segments NOTHING = new Segments();

    /** One transfer: into an operation's result, or for a request of the peer's. */
    final class Transfer extends Slots.Slot implements ReadEngine.Client {
        @Nullable
        Outbound operation;

        @Nullable
        Request request;

        Segments bytes = NOTHING;
        int length;
        int received;
        int window;
        int sendId;

        /** The {@link Tiling} weight of what has been received. */
        long weight;

        @Override
        public void finished(@Nullable Failure failure) {
            finish(this, failure);
            peer.stir();
        }
    }

    private final Peer peer;
    private final Outlet outlet;
    private final Slots<Transfer> transfers = new Slots<>(Transfer::new);

    Sinks(Peer peer, Outlet outlet) {
        this.peer = peer;
        this.outlet = outlet;
    }

    Transfer open(Segments bytes, int length) {
        Transfer transfer = transfers.take();
        transfer.bytes = bytes;
        transfer.length = length;
        transfer.received = 0;
        transfer.weight = 0;
        transfer.window = 0;
        return transfer;
    }

    void discard(Transfer transfer) {
        transfer.operation = null;
        transfer.request = null;
        transfer.bytes = NOTHING;
        transfers.give(transfer);
    }

    boolean isEmpty() {
        return transfers.isEmpty();
    }

    /**
     * Opens a transfer's next window, and returns its size. The bytes go straight to their place, so a Weft sender,
     * which takes its transfers in turn, is given all at once.
     */
    int openWindow(Transfer transfer) {
        int left = transfer.length - transfer.received;
        int most = peer.transport.tuning.ctsCredits() * (peer.path.packetSize() - Outlet.DATA_HEADER);
        transfer.window = peer.isWeft() ? left : Math.min(left, most);
        return transfer.window;
    }

    void grant(Transfer transfer) {
        Packet cts = outlet.begin(PacketType.CTS)
                .set(Field.SEND_ID, transfer.sendId)
                .set(Field.RECEIVE_ID, transfer.id)
                .set(Field.WINDOW, openWindow(transfer));
        cts.flags = transfer.operation != null ? Packet.CTS_FOR_READ : 0;
        outlet.send();
    }

    /** Takes long-CTS data, or the answer to a read or an atomic. */
    void data(Packet packet, ByteBuffer source) {
        Transfer transfer = transfers.find(packet.get(Field.RECEIVE_ID));
        if (transfer == null) {
            return;
        }
        int length = packet.get(Field.SEGMENT_LENGTH);
        int position = packet.type == PacketType.CTSDATA ? packet.get(Field.SEGMENT_OFFSET) : 0;
        Protocol.require(
                length <= packet.payloadLength
                        && transfer.window > 0
                        && length <= transfer.window
                        && length <= transfer.length - position,
                "it sent data that was not asked for");
        transfer.weight += Tiling.weight(position, length);
        Protocol.require(
                transfer.received + length < transfer.length || transfer.weight == Tiling.weight(0, transfer.length),
                "its segments overlap");
        if (packet.type == PacketType.READRSP) {
            transfer.sendId = packet.get(Field.SEND_ID);
        }
        transfer.bytes.copyFrom(position, source, packet.payloadOffset, length);
        transfer.received += length;
        transfer.window -= length;
        if (transfer.received == transfer.length) {
            finish(transfer, null);
        } else if (transfer.window == 0) {
            grant(transfer);
        }
    }

    void refused(Packet refusal, Failure cause) {
        Transfer transfer = transfers.find(refusal.get(Field.RECEIVE_ID));
        if (transfer != null) {
            Protocol.require(transfer.operation != null && transfer.window > 0, "it refused no request");
            finish(transfer, cause);
        }
    }

    /** Takes the request that follows a READ_NACK, and asks for the rest of its message. */
    void resent(Packet packet) {
        for (Transfer transfer : transfers.taken()) {
            Request request = transfer.request;
            if (request != null && request.resumesWith(packet)) {
                grant(transfer);
                return;
            }
        }
        throw Protocol.violation("it sent again a message whose read was not refused");
    }

    private void finish(Transfer transfer, @Nullable Failure failure) {
        Outbound operation = transfer.operation;
        Request request = transfer.request;
        discard(transfer);
        if (operation != null) {
            operation.failure = failure;
            peer.initiator.finish(operation);
        } else if (request != null) {
            peer.responder.finish(request, failure);
        }
    }

    void close() {
        transfers.taken().forEach(this::discard);
    }
}
