package io.weft.provider.rdma;

import io.weft.api.Access;
import io.weft.api.WeftException;
import io.weft.ibverbs.VerbsAbi;
import io.weft.spi.Header;
import io.weft.spi.MappedFiles;
import io.weft.spi.Outbound;
import io.weft.spi.Region;
import io.weft.spi.RegionBinding;
import io.weft.spi.Segments;
import io.weft.spi.Span;
import io.weft.spi.support.OneSidedBacklog;
import io.weft.spi.support.OneSidedBacklog.Outcome;
import io.weft.spi.support.OutboundQueue;
import io.weft.spi.support.Protocol;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes of a reliable-datagram channel that the cards do by themselves. The first use of a key goes in packets,
 * and asks the peer for its card's key. A card that refuses an access stops its queue pair, so each direction has one
 * of its own for this: what that gives back goes in packets, where the target has the last word.
 *
 * <pre>
 * LOOKUP   data: the asker's new queue pair, or 0   range: -, -, key
 * REGION   data: the answerer's, or 0               ranges: address, length, key; the card's address, rights, key
 * </pre>
 */
final class CardAccess implements OneSidedBacklog.Engine {
    static final int LOOKUP = 16;
    static final int REGION = 17;

    // Rights. With only the last, the region is not for the card; with none, there is no such region yet.
    private static final int READABLE = 1;
    private static final int WRITABLE = 2;
    private static final int EXISTS = 4;

    private static final int DEPTH = 64;
    private static final int KNOWN_BITS = 6;
    private static final long QP_NUMBERS = 1 << 24;

    /** Longer bytes that the card cannot reach where they are go better in packets than through one copy. */
    private static final int LONGEST_COPY = 64 * 1024;

    /** A frame that is used again once it has left. */
    private static final class Frame extends Outbound {
        boolean waiting;

        Frame(int kind) {
            this.kind = kind;
            flags = HAS_DATA;
        }

        void send(PacketWriter writer) {
            waiting = !writer.write(this);
        }

        @Override
        public void complete() {
            waiting = false;
        }
    }

    private record Known(long key, long address, int length, int rights, long cardAddress, long cardKey) {}

    /** The queue pair of this side's accesses. */
    private final class Lane {
        final QueuePair queues = new QueuePair(device, Rings.Service.CONNECTED, DEPTH, 1, null, CardAccess.this::poll);
        final RawSends sends = new RawSends(queues, new RawMemory(device.memory, RawMemory.of(device)), DEPTH);
        boolean connected;
        boolean reading;
    }

    long accesses;

    private final Device device;
    private final RcConnection channel;
    private final PacketWriter writer;
    private final PacketReader reader;
    private final RegionTable regions;
    private final Consumer<OutboundQueue> takeBack;
    private final Frame lookup = new Frame(LOOKUP);
    private final Frame answer = new Frame(REGION);
    private final @Nullable Known[] known = new Known[1 << KNOWN_BITS];
    private final Span span = new Span();
    private @Nullable Lane lane;
    private boolean asking;

    /** Whether this side can have no queue pair for them. */
    private boolean unable;

    /** The queue pair of the peer's accesses. One that has failed stays, so that its refusal leaves. */
    private @Nullable QueuePair served;

    CardAccess(
            RcConnection channel,
            PacketWriter writer,
            PacketReader reader,
            RegionTable regions,
            Consumer<OutboundQueue> takeBack) {
        this.channel = channel;
        this.writer = writer;
        this.reader = reader;
        this.regions = regions;
        this.takeBack = takeBack;
        device = channel.device;
        unable = device.port.isIwarp();
    }

    private static int placeOf(long key) {
        return Long.hashCode(key) & ((1 << KNOWN_BITS) - 1);
    }

    @Override
    public Outcome step(Outbound operation, boolean mayStart) {
        boolean reads = operation.kind == Header.READ;
        if (operation.kind == Header.ATOMIC
                || operation.has(Header.HAS_DATA)
                || operation.remoteCount != 1
                || !suits(reads ? operation.result : operation.payload)) {
            return Outcome.DECLINED;
        }
        Known region = known[placeOf(operation.remoteKey[0])];
        if (region == null || region.key != operation.remoteKey[0]) {
            ask(operation.remoteKey[0]);
            return Outcome.DECLINED;
        }
        long offset = operation.remoteAddress[0] - region.address;
        if (lane == null
                || (region.rights & (reads ? READABLE : WRITABLE)) == 0
                || offset < 0
                || offset > region.length - operation.remoteLength[0]) {
            return Outcome.DECLINED;
        } else if (!mayStart) {
            // The replies that it would wait for may be behind a message that has no room.
            return reader.isPaused() ? Outcome.DECLINED : Outcome.PENDING;
        } else if (!reads && lane.reading && hasStarted()) {
            // A card may let a write overtake a read.
            return Outcome.PENDING;
        }
        RawSends.Outcome outcome = lane.sends.attempt(operation, region.cardAddress + offset, region.cardKey);
        if (outcome != RawSends.Outcome.POSTED) {
            operation.failure = null;
            return outcome == RawSends.Outcome.WAITS ? Outcome.PENDING : Outcome.DECLINED;
        }
        lane.reading = reads;
        accesses++;
        return Outcome.STARTED;
    }

    private boolean suits(Segments local) {
        int length = local.length();
        if (length <= LONGEST_COPY) {
            return length > 0;
        }
        return length <= RdmaProvider.longestRequest(device.port)
                && local.locate(0, span)
                && span.length == length
                && MappedFiles.isPlainDirect(span.buffer())
                && (device.memory.isAllocated(span) || length >= device.get(device.tuning.registerThreshold));
    }

    @Override
    public boolean hasStarted() {
        return lane != null && !lane.sends.isIdle();
    }

    private void ask(long key) {
        if (asking || unable || !reader.peerHas(Packets.DESCRIBES_REGIONS) || channel.queues.isClosed()) {
            return;
        }
        try {
            lane = lane == null ? new Lane() : lane;
        } catch (WeftException refused) {
            unable = true;
            return;
        }
        asking = true;
        lookup.data = lane.connected ? 0 : lane.queues.number;
        lookup.remoteCount = 0;
        lookup.addRemote(0, 0, key);
        lookup.send(writer);
    }

    /** Answers a {@link #LOOKUP}. The card serves nothing to a peer whose accesses are counted. */
    void describe(Header asked, boolean counted) {
        Protocol.require(
                asked.remoteCount == 1 && asked.data >= 0 && asked.data < QP_NUMBERS && !answer.waiting,
                "it asked for a region wrongly");
        Region region = regions.find(asked.remoteKey[0]);
        RegionBinding exposed = region == null || counted ? null : regions.expose(region, device);
        if (asked.data != 0) {
            // Even if it has the number of the last one.
            stopServing();
            if (exposed != null && !channel.queues.isClosed()) {
                serve((int) asked.data);
            }
        }
        QueuePair serving = exposed == null ? null : served;
        answer.data = serving == null ? 0 : serving.number;
        answer.remoteCount = 0;
        if (region == null || exposed == null || serving == null) {
            answer.addRemote(0, 0, asked.remoteKey[0]);
            answer.addRemote(0, region == null ? 0 : EXISTS, 0);
        } else {
            int rights = (region.access().contains(Access.REMOTE_READ) ? READABLE : 0)
                    | (region.access().contains(Access.REMOTE_WRITE) ? WRITABLE : 0);
            answer.addRemote(region.address(), region.length(), region.key());
            answer.addRemote(exposed.address(), rights | EXISTS, exposed.key());
        }
        answer.send(writer);
    }

    private void serve(int peerNumber) {
        try {
            served = new QueuePair(device, Rings.Service.CONNECTED, 1, 1, null, () -> 0);
            channel.connectBeside(served, peerNumber);
        } catch (WeftException refused) {
            stopServing();
        }
    }

    private void stopServing() {
        if (served != null) {
            served.close();
            served = null;
        }
    }

    /** Takes a {@link #REGION}. */
    void described(Header frame) {
        Protocol.require(
                asking
                        && !lookup.waiting
                        && frame.remoteCount == 2
                        && frame.remoteKey[0] == lookup.remoteKey[0]
                        && frame.data >= 0
                        && frame.data < QP_NUMBERS,
                "it described a region unasked");
        asking = false;
        if (lane == null || frame.remoteLength[1] == 0) {
            return;
        }
        if (frame.data != 0 && !lane.connected) {
            try {
                channel.connectBeside(lane.queues, (int) frame.data);
            } catch (WeftException refused) {
                // As when the peer has closed. Its last messages may be behind this frame.
                closeLane();
                unable = true;
                return;
            }
            lane.connected = true;
            lane.sends.start();
        }
        known[placeOf(frame.remoteKey[0])] = new Known(
                frame.remoteKey[0],
                frame.remoteAddress[0],
                frame.remoteLength[0],
                frame.data == 0 ? EXISTS : frame.remoteLength[1],
                frame.remoteAddress[1],
                frame.remoteKey[1]);
    }

    private int poll() {
        Lane polled = Objects.requireNonNull(lane);
        int work = polled.queues.retire();
        int status = polled.queues.ledger.status();
        if (status == VerbsAbi.IBV_WC_REM_ACCESS_ERR
                || status == VerbsAbi.IBV_WC_REM_OP_ERR
                || status == VerbsAbi.IBV_WC_RETRY_EXC_ERR) {
            // A region has closed, and the refusal may have been lost. The peer's card did nothing of what came after.
            OutboundQueue undone = new OutboundQueue();
            polled.sends.unfinished(undone);
            closeLane();
            takeBack.accept(undone);
        } else if (polled.queues.hasFailed()) {
            channel.queues.fail(polled.queues.failure());
        }
        channel.queues.heat();
        return work;
    }

    void flush() {
        if (lane != null) {
            lane.queues.ring();
        }
    }

    private void closeLane() {
        if (lane != null) {
            lane.queues.close();
            lane.sends.release();
            lane = null;
        }
        Arrays.fill(known, null);
    }

    void close() {
        closeLane();
        stopServing();
    }
}
