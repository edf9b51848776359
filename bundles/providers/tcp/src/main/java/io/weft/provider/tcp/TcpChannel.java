package io.weft.provider.tcp;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.spi.CommonSettings;
import io.weft.spi.Connection;
import io.weft.spi.Header;
import io.weft.spi.Inbox;
import io.weft.spi.Outbound;
import io.weft.spi.Timer;
import io.weft.spi.support.Silence;
import io.weft.spi.support.TcpSocket;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** The way to one peer, from the first dial to the end of the stream. Used under the gate. */
final class TcpChannel implements Connection {
    /** More than the reads that empty a socket's buffer. */
    private static final int READS_TO_RETIRE = 1024;

    /** The first probe after a peer's death draws a reset, and the second fails on it. */
    private static final long HELD_PROBE_NANOS = TimeUnit.MILLISECONDS.toNanos(400);
    /** A peer that is held back has to keep its answers, so past this many only {@link #tick} probes. */
    private static final int MOST_HELD_PROBES = 2048;

    /** A reader that is behind reads so much before it writes what it was given meanwhile, such as link's acks. */
    private static final int READ_BETWEEN_WRITES = 1 << 20;

    private static final int SILENT_TICKS = 4;
    private static final int PROGRESS_UNIT = 16 * 1024;

    private final TcpDomain domain;
    private final InetSocketAddress peer;
    private final Runnable whenClosed;
    private final FrameWriter writer;
    private final Silence silence;
    private final Timer ticker;
    private final Coalescing coalescing;
    private final Timer heldProbe;

    private @Nullable Inbox inbox;
    private @Nullable Dial dial;
    private @Nullable TcpSocket socket;
    private @Nullable FrameReader reader;
    private @Nullable Timer doom;
    private Address address;

    /** What the inbox has yet to be told on connecting. */
    private byte @Nullable [] welcome;

    /** Why nothing more can be written. What has arrived is still delivered. */
    private @Nullable Exception writeFault;

    /** Set while it polls or writes, so that a flush from a callback joins the write that follows anyway. */
    private boolean busy;

    private long readAtLastWrite;
    private boolean lostSends;
    private boolean closed;

    TcpChannel(TcpDomain domain, InetSocketAddress peer, Runnable whenClosed) {
        this.domain = domain;
        this.peer = peer;
        this.whenClosed = whenClosed;
        address = new Address(TcpProvider.NAME, "0.0.0.0", 0);
        writer = new FrameWriter(domain);
        silence = Silence.inTicks(domain.setting(CommonSettings.PEER_TIMEOUT), SILENT_TICKS);
        ticker = domain.context.timer(this::tick);
        coalescing = new Coalescing(domain.setting(TcpProvider.COALESCE), System::nanoTime);
        heldProbe = domain.context.timer(this::probeWhileHeld);
    }

    void deliverTo(Inbox arrivals) {
        inbox = arrivals;
    }

    void dial(Dial started) {
        dial = started;
    }

    boolean isDialling() {
        return dial != null;
    }

    void redial() {
        Objects.requireNonNull(dial).repeat();
    }

    /**
     * Takes over a socket whose handshake is over, in place of any dial.
     *
     * @param answer the greeting that must go before any frame; null if it was the peer who answered
     * @param data for the inbox
     */
    void start(TcpSocket connected, ByteOrder order, Dialect dialect, @Nullable ByteBuffer answer, byte[] data) {
        endDial(connected);
        socket = connected;
        welcome = data;
        address = Address.of(TcpProvider.NAME, connected.local());
        reader = new FrameReader(
                domain, connected, order, new Arrivals(Objects.requireNonNull(inbox), dialect, writer, this));
        writer.start(connected, order, dialect, answer);
        connected.handTo(this::poll);
    }

    private void endDial(@Nullable TcpSocket keep) {
        if (dial != null) {
            dial.end(keep);
            dial = null;
        }
    }

    /** Until a dialled connection is up, the wildcard address. */
    @Override
    public Address address() {
        return address;
    }

    @Override
    public boolean send(Outbound operation) {
        if (operation.kind == Header.ATOMIC) {
            operation.failure = new Failure(ErrorCode.UNSUPPORTED, "tcp has no atomics; link supplies them");
            return true;
        }
        return writer.send(operation);
    }

    @Override
    public void flush() {
        if (busy || socket == null || closed) {
            return;
        }
        // An answer is likely, and a hot socket sees it soonest.
        socket.watch.heat();
        if (writer.canWait() && coalescing.holds()) {
            socket.pollAgain();
        } else if (!writer.isBlocked() && welcome == null) {
            busy = true;
            try {
                write();
            } finally {
                busy = false;
            }
            coalescing.flushed();
            if (writer.hasMore()) {
                socket.pollAgain();
            }
            watchSilence();
        }
    }

    private int write() {
        if (writeFault != null) {
            return 0;
        }
        try {
            return writer.pump();
        } catch (IOException | WeftException fault) {
            writeFault = fault;
            lostSends = holdsCompletedSends();
            writer.stop();
            Objects.requireNonNull(socket).pollAgain();
            return 1;
        }
    }

    private int poll() {
        FrameReader frames = Objects.requireNonNull(reader);
        int work;
        coalescing.polled();
        busy = true;
        try {
            work = welcome == null ? read(frames) : announceConnection(welcome);
            if (!frames.isBehind()
                    || !writer.canWait()
                    || frames.bytesRead() - readAtLastWrite >= READ_BETWEEN_WRITES) {
                readAtLastWrite = frames.bytesRead();
                work += write();
            }
            frames.checkOpen();
        } catch (IOException | WeftException fault) {
            // A peer that closes ends its stream. One that dies with bytes unread resets it.
            boolean reset = fault instanceof SocketException;
            lostSends |= holdsCompletedSends() || (reset && writer.outstanding.resetShowsLoss());
            // Earlier operations of the peer's keep the acks that they have earned.
            writer.dropOperations();
            write();
            lose(TcpDomain.explain(fault, ErrorCode.DISCONNECTED, peer));
            return 1;
        } finally {
            busy = false;
        }
        Objects.requireNonNull(socket).await(frames.wantsBytes(), writer.isBlocked());
        if (work != 0) {
            watchSilence();
        }
        return work;
    }

    private int announceConnection(byte[] data) {
        welcome = null;
        Objects.requireNonNull(inbox).connected(data);
        return 1;
    }

    private int read(FrameReader frames) {
        if (writeFault instanceof WeftException fatal) {
            throw fatal;
        }
        if (writeFault != null) {
            frames.windDown();
        }
        return frames.poll();
    }

    /** Delivers what has arrived and reports the loss, because the peer has made a new connection. */
    void retire() {
        writer.stop();
        writeFault = new EOFException();
        for (int i = 0; i < READS_TO_RETIRE && !closed; i++) {
            poll();
        }
        lose(new Failure(ErrorCode.DISCONNECTED, Address.of(TcpProvider.NAME, peer) + " made a new connection"));
    }

    @Override
    public void resume() {
        if (reader != null && !closed) {
            reader.resume();
        }
    }

    private void watchSilence() {
        boolean held = Objects.requireNonNull(reader).isHeld();
        if (!ticker.isScheduled() && (held || awaitsPeer())) {
            tookSignOfLife();
            timeAfresh();
        }
        if (held && !heldProbe.isScheduled()) {
            heldProbe.schedule(HELD_PROBE_NANOS);
        }
    }

    private void timeAfresh() {
        silence.restart();
        ticker.schedule(silence.tickNanos());
    }

    /** The end of a stream that is not being read is stuck behind its bytes, so only a write can find the peer gone. */
    private void probeWhileHeld() {
        FrameReader frames = Objects.requireNonNull(reader);
        if (frames.isHeld() && !frames.wantsBytes() && writer.outstanding.unansweredProbes() < MOST_HELD_PROBES) {
            writer.probe();
            flush();
        }
    }

    private boolean awaitsPeer() {
        return writer.awaitsPeer() || Objects.requireNonNull(reader).awaitsPeer();
    }

    private boolean tookSignOfLife() {
        boolean heard = Objects.requireNonNull(reader).takeHeard();
        boolean unblocked = writer.takeUnblocked();
        return heard || unblocked;
    }

    private void tick() {
        FrameReader frames = Objects.requireNonNull(reader);
        if (frames.takeWasHeld()) {
            // We are not listening, so the peer's silence means nothing, and it must not take ours for death.
            writer.probe();
            timeAfresh();
        } else if (!awaitsPeer()) {
            return;
        } else if (tookSignOfLife()) {
            timeAfresh();
        } else if (!silence.tick()) {
            ticker.schedule(silence.tickNanos());
            // A peer that has only not yet posted a receive can still answer this.
            writer.probeOnce();
        } else {
            lose(silence.failure(Address.of(TcpProvider.NAME, peer)));
        }
        flush();
    }

    /** Bytes that the kernel has taken are not yet safe: a reset after the close would drop them. So this asks. */
    @Override
    public boolean drained() {
        if (closed || writer.confirm()) {
            return true;
        }
        if (writer.hasMore() && !writer.isBlocked()) {
            Objects.requireNonNull(socket).pollAgain();
        }
        return false;
    }

    /** Probes of a silent peer are left out, or it would seem to take bytes. */
    @Override
    public long progress() {
        return writer.bytesWritten() / PROGRESS_UNIT;
    }

    @Override
    public boolean lostSends() {
        return lostSends;
    }

    @Override
    public long intake() {
        return reader == null ? 0 : reader.bytesRead();
    }

    private boolean holdsCompletedSends() {
        return writer.isBlocked() && !writer.outstanding.isProven();
    }

    @Override
    public void report(ObjLongConsumer<String> counters) {
        writer.report(counters);
    }

    void loseSoon(Failure cause) {
        doom = domain.context.timer(() -> lose(cause));
        doom.schedule(0);
    }

    void lose(Failure cause) {
        if (!closed) {
            lostSends |= cause.code() == ErrorCode.TIMED_OUT && !writer.outstanding.isProven();
            close();
            Objects.requireNonNull(inbox).lost(cause);
        }
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        endDial(null);
        ticker.cancel();
        heldProbe.cancel();
        writer.close();
        if (doom != null) {
            doom.cancel();
        }
        if (reader != null) {
            reader.close();
        }
        if (socket != null) {
            socket.close();
        }
        whenClosed.run();
    }
}
