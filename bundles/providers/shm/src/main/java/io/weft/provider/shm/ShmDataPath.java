package io.weft.provider.shm;

import io.weft.api.WeftException;
import io.weft.nativeaccess.Lifeline;
import io.weft.nativeaccess.PeerMemory;
import io.weft.spi.Inbox;
import io.weft.spi.Outbound;
import io.weft.spi.SharedMemory;
import io.weft.spi.Source;
import io.weft.spi.Timer;
import io.weft.spi.Watch;
import io.weft.spi.support.Exchange;
import io.weft.spi.support.OneSidedBacklog;
import io.weft.spi.support.OutboundQueue;
import java.nio.ByteBuffer;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** The data path of a channel that is up: its two rings, and its ways into the peer's memory. */
final class ShmDataPath implements Source, Exchange.Wire {
    private static final int SPINS_BEFORE_SLEEP = 32;
    private static final long LOOK_AGAIN_NANOS = 2_000_000;

    final Segment segment;

    private final ShmDomain domain;
    private final ShmChannel channel;
    private final Doorbell doorbell;
    private final Inbox inbox;
    private final PeerMemory memory;
    private final SingleCopy singleCopy;
    private final MappedAccess oneSided;
    private final References references;
    private final Exchange exchange;
    private final RingWriter writer;
    private final RingReader reader;
    private final Watch watch;
    private final Timer lookAgain;
    private final OneSidedBacklog backlog;

    /** Whether a poll has more to do than read the ring. */
    private boolean chores;

    private boolean polling;
    private boolean peerGone;
    private boolean closed;
    /** Set if the peer was copying when the channel closed. */
    private @Nullable Lifeline straggler;

    ShmDataPath(ShmDomain domain, ShmChannel channel, Segment segment, int peerPid, Inbox inbox) {
        this.domain = domain;
        this.channel = channel;
        this.segment = segment;
        this.inbox = inbox;
        doorbell = channel.doorbell;
        memory = new PeerMemory(peerPid, SharedMemory.DATA_OFFSET);
        singleCopy = new SingleCopy(domain, segment, memory, this::attend);
        exchange = new Exchange(this, inbox, Records.EAGER_LIMIT, singleCopy);
        oneSided = new MappedAccess(segment, memory);
        backlog = new OneSidedBacklog(exchange, this, oneSided);
        writer = new RingWriter(segment);
        references = new References(domain, segment, singleCopy, this::attend);
        reader = new RingReader(segment, doorbell, inbox, exchange, references);
        watch = domain.context.watch(this, Cost.MEMORY, null);
        lookAgain = domain.context.timer(this::heatIfWritten);
        domain.dataPaths.add(this);
        publishDirectory();
    }

    void publishDirectory() {
        if (domain.directory != null && !inbox.countsAccesses()) {
            segment.publishDirectory(domain.directory.file);
        }
    }

    private void attend() {
        chores = true;
        watch.heat();
    }

    boolean send(Outbound operation) {
        if (!backlog.isEmpty() || !exchange.passes(operation)) {
            return sendOther(operation);
        } else if (!(References.mightTake(operation) && references.send(operation, writer))
                && writer.writeMessage(operation)) {
            return true;
        }
        attend();
        return false;
    }

    boolean sendAtOnce(int flags, long tag, long data, ByteBuffer buffer, int offset, int length) {
        boolean written = backlog.isEmpty() && writer.writeShort(flags, tag, data, buffer, offset, length);
        if (written) {
            announce();
        }
        return written;
    }

    private void announce() {
        if (segment.takeBellRequest()) {
            doorbell.ring();
        }
        reader.moderation.wrote();
        writer.prepareForNext();
    }

    int peerProcess() {
        return memory.pid;
    }

    boolean accessAtOnce(Outbound operation) {
        return !peerGone && backlog.isEmpty() && !exchange.hasRemoteAccesses() && oneSided.inOneStep(operation);
    }

    private boolean sendOther(Outbound operation) {
        boolean over = backlog.send(operation);
        if (!backlog.isEmpty()) {
            attend();
        }
        return over;
    }

    void takeOver(OutboundQueue early) {
        backlog.takeOver(early);
        attend();
    }

    @Override
    public boolean transmit(Outbound frame) {
        if (!closed && writer.send(frame)) {
            return true;
        }
        attend();
        return false;
    }

    @Override
    public void flush() {
        if (!closed && writer.flush()) {
            announce();
        }
    }

    @Override
    public int poll() {
        polling = true;
        try {
            int work = reader.poll();
            return chores && !closed ? work + doChores() : work;
        } catch (WeftException violation) {
            channel.lose(violation.failure());
            return 1;
        } finally {
            polling = false;
            if (closed) {
                unmap();
            }
        }
    }

    private int doChores() {
        int work = singleCopy.help() + singleCopy.step() + references.completeRead();
        if (!peerGone) {
            work += backlog.pump() + writer.pump(segment.outgoing.capacity()) + serveReferences();
            flush();
        } else if (work == 0 && !reader.hasRecord()) {
            channel.lose(channel.departure());
            return 1;
        } else {
            reader.requireWithinLastLap();
        }
        chores = peerGone
                || singleCopy.isBusy()
                || singleCopy.mayHelp()
                || !backlog.isEmpty()
                || writer.hasWaiting()
                || references.isWaiting();
        return work;
    }

    private int serveReferences() {
        boolean served = references.serve();
        if (served && segment.takeBellRequest()) {
            doorbell.ring();
        }
        boolean answered = !closed && references.takeAnswer();
        if (answered) {
            resume();
        }
        return served || answered ? 1 : 0;
    }

    @Override
    public boolean arm() {
        if (segment.askForBell()) {
            // A record that was written just before may not show yet, and rings no bell. A moment covers all but a
            // stall.
            for (int spin = 0; spin < SPINS_BEFORE_SLEEP; spin++) {
                Thread.onSpinWait();
            }
            lookAgain.schedule(LOOK_AGAIN_NANOS);
        }
        return !reader.hasRecord()
                && !peerGone
                && !singleCopy.isBusy()
                && backlog.isEmpty()
                && !writer.canPump()
                && !references.hasRead()
                && !references.isAsked()
                && !references.isAnswered();
    }

    private void heatIfWritten() {
        if (reader.hasRecord()) {
            watch.heat();
        }
    }

    /** Polls the socket. */
    int hearBells() {
        int bells = peerGone ? 0 : doorbell.listen();
        if (bells < 0) {
            // What the peer left in the ring was sent, and is bounded by the ring.
            peerGone = true;
            references.peerGone = true;
            reader.writerLeft();
            doorbell.watch.interest(0);
            inbox.acceptEverything();
            resume();
            attend();
        } else if (bells > 0) {
            watch.heat();
        }
        return 0;
    }

    void resume() {
        if (reader.resume()) {
            watch.heat();
        }
    }

    void report(ObjLongConsumer<String> counters) {
        counters.accept("shm.mapped.copies", singleCopy.mappedCopies + references.copies);
        counters.accept("shm.process.copies", singleCopy.processCopies);
        counters.accept("shm.conveyed.bytes", singleCopy.conveyedBytes);
        counters.accept("shm.one.sided", oneSided.accesses);
    }

    void close() {
        closed = true;
        reader.pause();
        segment.publishClosed();
        if (domain.directory != null && !peerGone && segment.isPeerAccessing()) {
            straggler = Lifeline.of(doorbell.unix);
        }
        watch.close();
        lookAgain.cancel();
        writer.forget();
        singleCopy.forget();
        references.forget();
        backlog.forget();
        domain.dataPaths.remove(this);
        // Never under a poll's feet, whatever a layer above does from within one.
        if (!polling) {
            unmap();
        }
    }

    private void unmap() {
        memory.unmapAll();
        oneSided.unmap();
        if (domain.directory != null && straggler != null) {
            domain.directory.stragglers.add(segment.leaveTo(straggler));
        } else {
            segment.unmap();
        }
    }
}
