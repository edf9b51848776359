package io.weft.provider.efa.efadv;

import io.weft.api.Address;
import io.weft.provider.efa.device.Path;
import io.weft.provider.efa.device.RawAddress;
import io.weft.provider.efa.device.SequenceWindow;
import io.weft.spi.Segments;
import io.weft.spi.Timer;
import io.weft.spi.support.Backoff;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.ObjLongConsumer;

/** The way to one remote queue pair. It sends again what found no receive there. Used under the gate. */
final class EfadvPath extends Path {
    private static final long FIRST_BACKOFF_NANOS = TimeUnit.MICROSECONDS.toNanos(40);

    /** A packet that waits out a back-off, away from the device's memory, which other peers need. */
    private record Refused(int sequence, ByteBuffer bytes) {}

    final RawAddress remote;
    final Hosts.Host host;
    private final EfadvDevice device;
    private final SequenceWindow arrived = new SequenceWindow(0);
    private final ArrayDeque<Refused> refused = new ArrayDeque<>(1);
    private final Backoff backoff;
    private final Timer backingOff;
    private long sent;
    private int packetsUnderWay;
    private int workUnderWay;
    private long notReady;
    private long backoffs;
    private boolean closed;

    /** Whether it is on the device's list of those that wait for a slot. */
    boolean starved;

    EfadvPath(EfadvDevice device, EfadvLayer layer, RawAddress remote, Hosts.Host host) {
        this.device = device;
        this.remote = remote;
        this.host = host;
        backoff = new Backoff(FIRST_BACKOFF_NANOS, 2 * FIRST_BACKOFF_NANOS, device.longestBackoff.toNanos());
        backingOff = layer.context.timer(() -> device.advance(this));
    }

    boolean isClosed() {
        return closed;
    }

    @Override
    public Address address() {
        return remote.toAddress();
    }

    @Override
    public int connectionId() {
        return remote.connectionId();
    }

    @Override
    public int packetSize() {
        return device.packetSize;
    }

    @Override
    public boolean hasRoom() {
        return refused.isEmpty() && sent - delivered() < SequenceWindow.SIZE && hasSlot();
    }

    private boolean hasSlot() {
        return !closed && device.hasSlotFor(this, packetsUnderWay);
    }

    @Override
    public void send(ByteBuffer header, int headerLength, Segments payload, int position, int length) {
        int at = take((int) sent++, headerLength + length, false);
        Segments.copy(header, 0, device.queuePair.packets, at, headerLength);
        if (length > 0) {
            payload.copyTo(position, device.queuePair.packets, at + headerLength, length);
        }
    }

    /** Puts a packet in the batch, and returns where its bytes must be before the next call. */
    private int take(int sequence, int length, boolean repeat) {
        packetsUnderWay++;
        workUnderWay++;
        return device.post(this, sequence, length, repeat);
    }

    /** Sends what was refused, unless it is backing off. */
    void resend() {
        while (!refused.isEmpty() && !backingOff.isScheduled() && hasSlot()) {
            Refused packet = refused.removeFirst();
            int length = packet.bytes().capacity();
            device.queuePair.packets.put(take(packet.sequence(), length, true), packet.bytes(), 0, length);
        }
    }

    void packetArrived(int sequence, boolean repeat) {
        arrived.add(sequence);
        if (repeat) {
            backoff.reset();
        }
    }

    /** A packet found no receive. The first time it goes again at once; a repeat has the peer left alone for a while. */
    void notReady(int sequence, int offset, int length, boolean repeat) {
        notReady++;
        ByteBuffer bytes = ByteBuffer.allocate(length).put(0, device.queuePair.packets, offset, length);
        refused.addLast(new Refused(sequence, bytes));
        if (repeat && !backingOff.isScheduled()) {
            backoffs++;
            backingOff.schedule(backoff.next());
        }
    }

    void rdmaStarted() {
        workUnderWay++;
    }

    void returned(boolean packet) {
        packetsUnderWay -= packet ? 1 : 0;
        if (--workUnderWay == 0 && closed) {
            device.hosts.release(host);
        }
    }

    @Override
    public void flush() {
        device.flush();
    }

    @Override
    public long sent() {
        return sent;
    }

    @Override
    public long delivered() {
        return sent - ((int) sent - arrived.expected());
    }

    @Override
    public void report(ObjLongConsumer<String> counters) {
        counters.accept("efa.not.ready", notReady);
        counters.accept("efa.backoffs", backoffs);
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            backingOff.cancel();
            refused.clear();
            host.setPath(remote.queuePair(), null);
            if (workUnderWay == 0) {
                device.hosts.release(host);
            }
        }
    }
}
