package io.weft.provider.efa.udp;

import io.weft.provider.efa.udp.Datagram.State;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** One path's datagrams from the time they are filled until they are acknowledged. Used under the gate. */
final class SendWindow {
    /** Puts a datagram on the network, or returns false if the socket is full. */
    interface Emitter {
        boolean emit(Datagram datagram, int sequence);
    }

    private static final int HELD_BYTES = 2 << 20;

    /** A datagram that so many later ones have overtaken is lost, however young it is. */
    private static final int REORDERING = 3;

    private final DatagramPool pool;
    private final Emitter emitter;
    private final int datagramSize;
    private final CongestionWindow congestion;
    private final RoundTrips roundTrips = new RoundTrips();
    private @Nullable Datagram[] ring = new Datagram[4];

    /** The newest datagram, while it has not left and can take more packets. */
    private @Nullable Datagram filling;

    private int oldest;
    private int neverSent;
    private int end;
    private int stamp;
    private int lostCount;
    private int bytesInFlight;
    private int bytesHeld;
    private boolean windowFull;
    private int timeouts;
    private long waitingSince;
    private long retransmitted;

    long packetsSent;
    long packetsDelivered;

    SendWindow(DatagramPool pool, Emitter emitter, int datagramSize, int first) {
        this.pool = pool;
        this.emitter = emitter;
        this.datagramSize = datagramSize;
        congestion = new CongestionWindow(datagramSize, HELD_BYTES);
        oldest = first;
        neverSent = first;
        end = first;
    }

    boolean hasRoom() {
        return end - oldest < Datagram.WINDOW && bytesHeld < HELD_BYTES;
    }

    /** The datagram to which a packet of that length is to be appended. */
    Datagram roomFor(int length) {
        Datagram datagram = filling;
        int needed = Datagram.PACKET_PREFIX + length;
        if (datagram == null || datagram.length + needed > Math.min(datagramSize, datagram.bytes.capacity())) {
            int size = datagram == null ? Datagram.BODY + needed : datagramSize;
            if (datagram != null) {
                transmit();
            }
            datagram = append(pool.take(size));
        }
        datagram.packets = ++packetsSent;
        return datagram;
    }

    private Datagram append(Datagram datagram) {
        if (end - oldest == ring.length) {
            @Nullable Datagram[] larger = new Datagram[2 * ring.length];
            for (int sequence = oldest; sequence != end; sequence++) {
                larger[sequence & (larger.length - 1)] = at(sequence);
            }
            ring = larger;
        }
        ring[end++ & (ring.length - 1)] = datagram;
        bytesHeld += datagram.bytes.capacity();
        filling = datagram;
        return datagram;
    }

    private Datagram at(int sequence) {
        return Objects.requireNonNull(ring[sequence & (ring.length - 1)]);
    }

    /** Sends what the congestion window allows, the lost first. Returns false if the socket was full. */
    boolean transmit() {
        for (int sequence = oldest; lostCount > 0 && mayTransmit(); sequence++) {
            if (at(sequence).state == State.WAITING) {
                if (!emit(sequence)) {
                    return false;
                }
                lostCount--;
                retransmitted++;
            }
        }
        while (neverSent != end && mayTransmit()) {
            if (!emit(neverSent)) {
                return false;
            }
            if (++neverSent == end) {
                filling = null;
            }
        }
        return true;
    }

    private boolean mayTransmit() {
        windowFull = bytesInFlight >= congestion.bytes();
        return !windowFull;
    }

    private boolean emit(int sequence) {
        Datagram datagram = at(sequence);
        datagram.stamp = ++stamp;
        if (!emitter.emit(datagram, sequence)) {
            return false;
        }
        datagram.sentAt = System.nanoTime();
        if (bytesInFlight == 0) {
            waitingSince = datagram.sentAt;
        }
        if (datagram.state == State.WAITING) {
            datagram.state = State.IN_FLIGHT;
            bytesInFlight += datagram.length;
        }
        return true;
    }

    /** Whether an acknowledgement names only what was sent. */
    boolean isPossible(int acknowledged) {
        return acknowledged - neverSent <= 0;
    }

    /** Takes the acknowledgement in any datagram's header. Returns whether it made room. */
    boolean acknowledge(int acknowledged, int echo) {
        if (acknowledged - oldest <= 0) {
            return false;
        }
        long now = System.nanoTime();
        while (oldest != acknowledged) {
            Datagram datagram = at(oldest);
            arrived(datagram, echo, now);
            packetsDelivered = datagram.packets;
            bytesHeld -= datagram.bytes.capacity();
            ring[oldest++ & (ring.length - 1)] = null;
            pool.give(datagram);
        }
        return true;
    }

    /** Takes the body of an acknowledgement, which tells all that has arrived, and so what has not. */
    void select(int acknowledged, int echo, ByteBuffer bits, int offset, int length) {
        if (oldest == neverSent || (length == 0 && at(oldest).stamp - echo > 0)) {
            return;
        }
        long now = System.nanoTime();
        for (int sequence = oldest; sequence != neverSent; sequence++) {
            Datagram datagram = at(sequence);
            int bit = sequence - acknowledged;
            if (bit >= 0 && bit / Byte.SIZE < length && (bits.get(offset + bit / Byte.SIZE) >> (bit & 7) & 1) != 0) {
                arrived(datagram, echo, now);
            } else if (datagram.state == State.IN_FLIGHT && isLost(datagram, echo, now)) {
                datagram.state = State.WAITING;
                bytesInFlight -= datagram.length;
                lostCount++;
                congestion.lost(datagram.stamp, stamp);
            }
        }
    }

    private boolean isLost(Datagram datagram, int echo, long now) {
        int overtakers = echo - datagram.stamp;
        return overtakers >= REORDERING || (overtakers > 0 && now - datagram.sentAt > 2 * roundTrips.smoothed());
    }

    private void arrived(Datagram datagram, int echo, long now) {
        if (datagram.state == State.ARRIVED) {
            return;
        } else if (datagram.state == State.WAITING) {
            lostCount--;
        } else {
            bytesInFlight -= datagram.length;
        }
        datagram.state = State.ARRIVED;
        if (datagram.stamp == echo) {
            roundTrips.measured(now - datagram.sentAt);
        }
        congestion.arrived(datagram.length, windowFull);
        timeouts = 0;
        waitingSince = now;
    }

    boolean awaitsAcknowledgement() {
        return bytesInFlight > 0;
    }

    long deadline() {
        return waitingSince + roundTrips.timeout(timeouts);
    }

    /**
     * Sends one datagram again. The answer shows what else is missing, and a peer that was only slow costs little.
     * Returns how often in a row this has happened.
     */
    int timedOut(long now) {
        int sequence = oldest;
        while (at(sequence).state != State.IN_FLIGHT) {
            sequence++;
        }
        if (++timeouts == 2) {
            congestion.collapse();
        }
        retransmitted += emit(sequence) ? 1 : 0;
        waitingSince = now;
        return timeouts;
    }

    void report(ObjLongConsumer<String> counters) {
        counters.accept("efa.udp.retransmitted", retransmitted);
        counters.accept("efa.udp.window.bytes", congestion.bytes());
        counters.accept("efa.udp.round.trip.ns", roundTrips.smoothed());
    }
}
