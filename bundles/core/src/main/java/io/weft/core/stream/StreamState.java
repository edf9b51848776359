package io.weft.core.stream;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.FabricInfo;
import io.weft.api.Failure;
import io.weft.api.PeerStatus;
import io.weft.api.Route;
import io.weft.api.WeftException;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamOptions;
import io.weft.core.memory.Allocations;
import io.weft.core.peers.Destination;
import io.weft.core.peers.Drain;
import io.weft.core.peers.FlightEvents;
import io.weft.core.peers.LostSends;
import io.weft.core.peers.Search;
import io.weft.core.peers.Totals;
import io.weft.core.progress.Guard;
import io.weft.core.progress.Progress;
import io.weft.spi.StreamTransport;
import io.weft.spi.Timer;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** One stream's life, and how many bytes may move. Used under the gate. */
public final class StreamState implements StreamTransport.Owner, Drain.Target {
    private static final byte[] NO_DATA = {};

    /** The domain that the stream is in. */
    public interface Host extends Guard {
        Progress progress();

        Allocations allocations();

        Totals totals();

        /** Why the provider takes no more work; null while it does. */
        @Nullable
        Failure stopped();
    }

    public final FabricInfo info;
    public final StreamOptions options;
    public final Watchers watchers = new Watchers();
    private final Host host;
    private final Progress progress;
    private final Totals.Share share = new Totals.Share();
    private final @Nullable String hostName;
    private final Search search;
    /** Null once there will be no other attempt, since it may hold a provider's request. */
    private @Nullable BiFunction<Address, StreamTransport.Owner, StreamTransport> opener;

    private @Nullable Timer nextAttempt;
    private StreamTransport transport;
    private volatile Address peer;
    private volatile Address address;
    private byte[] answer = NO_DATA;
    private @Nullable Route route;
    private @Nullable Failure failure;
    private boolean connected;
    private boolean finished;
    private boolean inputShut;
    private boolean outputShut;
    private boolean lastWriteShort;
    private boolean cutShort;
    private boolean failureKnown;
    private long sentBytes;
    private long receivedBytes;
    private long shortWrites;

    public StreamState(
            Host host,
            FabricInfo info,
            Destination destination,
            BiFunction<Address, StreamTransport.Owner, StreamTransport> opener) {
        this.host = host;
        this.info = info;
        this.opener = opener;
        hostName = destination.name();
        search = new Search(destination);
        progress = host.progress();
        transport = search.open(this::open);
        peer = search.current();
        address = host.call(transport::address);
        options = transport.options();
    }

    private StreamTransport open(Address at) {
        return new GuardedStream(
                host, host.call(() -> Objects.requireNonNull(opener).apply(at, this)), this);
    }

    private void tryNextAddress() {
        transport.close();
        transport = new StreamRemains(address, options);
        try {
            transport = search.open(this::open);
        } catch (WeftException noneLeft) {
            end(noneLeft.failure(), NO_DATA);
            return;
        }
        peer = search.current();
        if (inputShut) {
            transport.shutdownInput();
        }
        if (outputShut) {
            transport.shutdownOutput();
        }
    }

    private void stopSearching() {
        opener = null;
        if (nextAttempt != null) {
            nextAttempt.cancel();
        }
    }

    /** No byte is given to an attempt that may yet be replaced. */
    private int room() {
        return connected || !search.hasChoice() ? transport.writable() : 0;
    }

    /** For any thread. */
    public Address peer() {
        return peer;
    }

    @Override
    public @Nullable String peerName() {
        return hostName;
    }

    // What the provider reports.

    @Override
    public void connected(byte[] data) {
        connected = true;
        answer = data.clone();
        address = transport.address();
        FlightEvents.connected(info, peer);
        changed();
    }

    @Override
    public void finished() {
        finished = true;
        changed();
    }

    @Override
    public void changed() {
        watchers.changed();
    }

    @Override
    public void routed(@Nullable Route now) {
        if (!Route.isSameRail(route, now)) {
            FlightEvents.rerouted(info, peer, route, now);
        }
        route = now;
    }

    @Override
    public void lost(Failure cause, byte[] data) {
        if (nextAttempt != null && nextAttempt.isScheduled()) {
            return;
        }
        Failure last = connected || failure != null || host.stopped() != null ? cause : search.failed(cause);
        if (last != null) {
            end(last, data);
        } else {
            // From a timer, since a stream must not be closed inside its own call.
            nextAttempt = host.timer(this::tryNextAddress);
            nextAttempt.schedule(0);
        }
    }

    private void end(Failure cause, byte[] data) {
        // A peer in this container may end first, for the same reason.
        failure = Objects.requireNonNullElse(host.stopped(), cause);
        FlightEvents.disconnected(info, peer, failure);
        route = null;
        if (!connected) {
            answer = data.clone();
        }
        changed();
    }

    public boolean wasConnected() {
        return connected;
    }

    /** Why it never came up; null if it did, or still may. */
    public @Nullable Failure refusal() {
        return connected ? null : failure;
    }

    // Reading.

    /** How many of the wanted bytes there are, or the end of the stream. */
    public int prepareRead(int wanted) {
        if (wanted == 0) {
            return 0;
        } else if (inputShut) {
            return StreamEndpoint.END;
        }
        if (transport.readable() < wanted) {
            progress.poll();
        }
        int count = Math.min(transport.readable(), wanted);
        if (count == 0 && finished) {
            return StreamEndpoint.END;
        } else if (count == 0 && failure != null) {
            throw report(failure);
        }
        return count;
    }

    /** Copies out bytes that were prepared. */
    public void read(ByteBuffer target, int offset, int length, boolean consumes) {
        transport.peek(target, offset, length);
        if (consumes) {
            transport.consume(length);
            receivedBytes += length;
        }
    }

    private WeftException report(Failure cause) {
        failureKnown = true;
        return cause.toException();
    }

    public int readable() {
        return inputShut ? 0 : transport.readable();
    }

    public boolean canRead() {
        return transport.readable() > 0 || finished || inputShut || failure != null;
    }

    public void shutdownInput() {
        inputShut = true;
        transport.shutdownInput();
        changed();
    }

    // Writing.

    /** How many of the bytes are to be taken. */
    public int prepareWrite(int wanted) {
        if (room() < wanted || transport.hasBacklog()) {
            progress.poll();
        }
        Failure stopped = host.stopped();
        if (outputShut) {
            throw new WeftException(ErrorCode.INVALID, "the output of the stream to " + peer + " is shut down");
        } else if (failure != null) {
            throw report(failure);
        } else if (stopped != null) {
            throw stopped.toException();
        }
        int count = Math.min(room(), wanted);
        lastWriteShort = count < wanted;
        shortWrites += lastWriteShort ? 1 : 0;
        sentBytes += count;
        return count;
    }

    /** As {@link StreamTransport#write}, for bytes that were prepared. */
    public void write(ByteBuffer source, int offset, int length, boolean more) {
        transport.write(source, offset, length, more);
        watchers.wrote();
    }

    public int writable() {
        return refusesWrites() ? 0 : room();
    }

    public boolean canWrite() {
        return room() > 0 || refusesWrites();
    }

    public boolean isReady() {
        return canRead() || (lastWriteShort && canWrite());
    }

    /** Which of these operations of a {@link SelectionKey} it is ready for. */
    public int readyFor(int operations) {
        return ((operations & SelectionKey.OP_READ) != 0 && canRead() ? SelectionKey.OP_READ : 0)
                | ((operations & SelectionKey.OP_WRITE) != 0 && canWrite() ? SelectionKey.OP_WRITE : 0)
                | (connected || failure != null ? operations & SelectionKey.OP_CONNECT : 0);
    }

    private boolean refusesWrites() {
        return outputShut || failure != null || host.stopped() != null;
    }

    public void shutdownOutput() {
        if (!outputShut) {
            outputShut = true;
            lastWriteShort = false;
            transport.shutdownOutput();
            changed();
        }
    }

    /** As {@link StreamTransport#part}. */
    public void part() {
        if (!outputShut) {
            transport.part();
        }
    }

    // Ending.

    @Override
    public boolean isDrained() {
        return transport.drained();
    }

    @Override
    public long deliveryProgress() {
        return transport.progress();
    }

    /** Lets go of the provider's stream, and keeps what has arrived. */
    @Override
    public void giveUp(Failure cause) {
        stopSearching();
        cutShort |= !transport.drained() || transport.lostSends();
        settleTotals();
        StreamRemains remains = new StreamRemains(address, options);
        StreamTransport ending = transport;
        boolean whole = finished;
        transport = remains;
        finished = false;
        host.quietly(() -> {
            transport = remains.salvage(ending, host.allocations());
            finished = whole;
        });
        ending.close();
        if (failure == null) {
            failure = cause;
            FlightEvents.disconnected(info, peer, cause);
        }
        route = null;
        changed();
    }

    /** A loss of written bytes that the application has not heard of, which it now does. */
    public @Nullable Failure takeLoss() {
        if (failureKnown || sentBytes == 0 || !(cutShort || transport.lostSends())) {
            return null;
        }
        failureKnown = true;
        return LostSends.describe(
                peer, failure != null ? failure : new Failure(ErrorCode.DISCONNECTED, "the connection ended"));
    }

    public void close() {
        stopSearching();
        settleTotals();
        transport.close();
        transport = new StreamRemains(address, options);
        changed();
    }

    public void settleTotals() {
        share.settle(host.totals(), info.provider(), status().counters());
    }

    public PeerStatus status() {
        Map<String, Long> counters = new HashMap<>(
                Map.of("sent.bytes", sentBytes, "received.bytes", receivedBytes, "back.pressure", shortWrites));
        transport.report(counters::put);
        return new PeerStatus(info.provider(), address, peer, 0, route, null, counters);
    }

    public byte[] answer() {
        return answer.clone();
    }

    /** For any thread. */
    public Address address() {
        return address;
    }
}
