package io.weft.provider.efa.rxr;

import io.weft.spi.Segments;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Brings one peer's requests to the responder whole and in order. It keeps those that are early, in pieces, or behind
 * one that the inbox has put off. Used under the gate.
 */
final class Sequencer {
    private static final int FURTHEST_AHEAD = 1 << 16;

    private final Peer peer;
    private final Responder responder;

    /** By message id. */
    private @Nullable Request[] window = new Request[4];

    /** Reads and writes, which have no order but that of their arrival. */
    private final ArrayDeque<Request> unordered = new ArrayDeque<>(1);

    private int expected;
    private boolean stalled;

    /** Stays set if presenting a request throws, so that neither it nor any behind it is presented again. */
    private boolean broken;

    private long waitingCost;
    private long early;

    Sequencer(Peer peer, Responder responder) {
        this.peer = peer;
        this.responder = responder;
        expected = peer.transport.tuning.firstMessageId();
    }

    /** Whether the inbox has put a request off. */
    boolean isStalled() {
        return stalled;
    }

    /** The cost of all requests that have not reached the inbox. */
    long waitingCost() {
        return waitingCost;
    }

    /** How many packets came before their turn. */
    long earlyPackets() {
        return early;
    }

    void receive(Packet packet, ByteBuffer source) {
        if (!peer.isOrdered(packet.type)) {
            unordered.addLast(keep(packet, source, false));
        } else if (packet.type == PacketType.EAGER_RTM && isNext(packet) && at(expected) == null) {
            if (peer.inbox().deliver(packet.header, source, packet.payloadOffset)) {
                expected++;
                peer.consumed(packet.payloadLength);
            } else {
                stalled = true;
                place(packet, source);
            }
        } else {
            place(packet, source);
        }
        if (waitingCost > 0) {
            advance();
        }
    }

    /** A write by the peer's device has landed, with data for a completion. It waits its turn among the accesses. */
    void written(int length, int data) {
        unordered.addLast(responder.openWritten(length, data));
        waitingCost += Credit.cost(0);
        advance();
    }

    private boolean isNext(Packet packet) {
        return packet.get(Field.MESSAGE_ID) == expected && !stalled;
    }

    private @Nullable Request at(int messageId) {
        return window[messageId & (window.length - 1)];
    }

    private void place(Packet packet, ByteBuffer source) {
        int messageId = packet.get(Field.MESSAGE_ID);
        int distance = messageId - expected;
        Protocol.require(distance >= 0 && distance < FURTHEST_AHEAD, "a message id is outside the window");
        early += distance > 0 && !stalled ? 1 : 0;
        while (distance >= window.length) {
            widen();
        }
        Request request = at(messageId);
        if (request == null) {
            boolean direct = packet.type == PacketType.MEDIUM_RTM && isNext(packet);
            window[messageId & (window.length - 1)] = keep(packet, source, direct);
        } else {
            Protocol.require(
                    packet.type.isSegmented() && packet.type == request.packet.type, "it used a message id twice");
            gather(request, packet, source);
        }
    }

    private void widen() {
        @Nullable Request[] wider = new Request[2 * window.length];
        for (int distance = 0; distance < window.length; distance++) {
            wider[(expected + distance) & (wider.length - 1)] = at(expected + distance);
        }
        window = wider;
    }

    /** A request whose turn has come may ask for its memory at once, and so save a copy. */
    private Request keep(Packet packet, ByteBuffer source, boolean direct) {
        int unasked = packet.type == PacketType.RUNTREAD_RTM
                ? packet.get(Field.RUNT_LENGTH)
                : packet.type.isSegmented() ? packet.header.length : packet.payloadLength;
        Protocol.require(unasked <= packet.header.length, "a runt is longer than its message");
        Protocol.require(
                peer.isWeft() ? waitingCost + unasked <= Credit.WINDOW : unasked <= Responder.LARGEST_UNASKED,
                "it sent more than it may without being asked");
        Request request = responder.open(packet, unasked);
        waitingCost += Credit.cost(unasked);
        if (direct) {
            request.target = peer.inbox().begin(packet.header);
            stalled = request.target == null;
        }
        if (request.target == null) {
            request.bytes = peer.transport.backlog.take(unasked);
        }
        gather(request, packet, source);
        return request;
    }

    private static void gather(Request request, Packet packet, ByteBuffer source) {
        int position = packet.type.isSegmented() ? packet.get(Field.SEGMENT_OFFSET) : 0;
        int length = packet.payloadLength;
        Protocol.require(
                length <= request.unasked - Math.max(position, request.gathered), "a segment lies outside its message");
        request.weight += Tiling.weight(position, length);
        Protocol.require(
                request.gathered + length < request.unasked || request.weight == Tiling.weight(0, request.unasked),
                "its segments overlap");
        if (request.target != null) {
            request.target.bytes.copyFrom(position, source, packet.payloadOffset, length);
        } else {
            Segments.copy(source, packet.payloadOffset, Objects.requireNonNull(request.bytes), position, length);
        }
        request.gathered += length;
    }

    /** Tries again what was put off. */
    void resume() {
        stalled = false;
        advance();
    }

    private void advance() {
        while (!unordered.isEmpty() && present(unordered.getFirst())) {
            unordered.pollFirst();
        }
        for (Request next; !stalled && (next = at(expected)) != null && next.isWhole() && present(next); ) {
            window[expected++ & (window.length - 1)] = null;
        }
    }

    private boolean present(Request request) {
        int unasked = request.unasked;
        if (broken || peer.isClosed()) {
            return false;
        }
        broken = true;
        boolean taken = responder.present(request);
        broken = false;
        if (!taken) {
            stalled = true;
            return false;
        }
        waitingCost -= Credit.cost(unasked);
        peer.consumed(unasked);
        return true;
    }
}
