package io.weft.core.multiplex;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.Route;
import io.weft.api.WeftException;
import io.weft.api.stream.StreamOptions;
import io.weft.spi.StreamProtocol.Frame;
import io.weft.spi.StreamProtocol.Opening;
import io.weft.spi.StreamTransport;
import io.weft.spi.Timer;
import io.weft.spi.support.Protocol;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.ObjLongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The life of one stream on a lane, from its opening to its close, and the meaning of the peer's frames. */
final class SessionStream implements StreamTransport, Lane.User {
    private final Multiplexer domain;
    private final Owner owner;
    private final StreamOptions options;
    private final Intake intake;
    private final Output output;
    private final Timer timer;
    private final Runnable whenClosed;

    private Address address;
    private @Nullable Lane lane;

    /** The first frame, until it has left: {@code OPEN}, {@code JOIN} or {@code ACCEPT}. */
    private @Nullable Frame firstDue;

    private Opening opening = new Opening(0, 0, 0, Lane.NO_DATA);

    /** The caller's opening, while this side can still move. */
    private @Nullable Opening movable;

    /** Finds another session, if the one that it was given turns out to have ended. */
    private @Nullable Supplier<Session> redial;

    private boolean joins;
    private boolean open;
    private boolean announced;
    private boolean grantDue;
    private boolean outputShut;
    private boolean endSent;
    private boolean partingDue;
    private long partedAt = -1;
    private boolean peerParted;
    private boolean finished;
    private boolean lostSends;

    SessionStream(Multiplexer domain, StreamOptions given, Owner owner, Address address, Runnable whenClosed) {
        this(domain, given, given.receiveBufferSize() == 0, owner, address, whenClosed);
    }

    SessionStream(
            Multiplexer domain, StreamOptions given, boolean grows, Owner owner, Address address, Runnable whenClosed) {
        this.domain = domain;
        this.owner = owner;
        this.address = address;
        this.whenClosed = whenClosed;
        options = given.orElse(domain.terms().defaults());
        intake = new Intake(
                domain.chunks,
                options.receiveBufferSize(),
                grows ? domain.terms().largestWindow() : 0);
        output = new Output(domain.chunks, intake, options.sendBufferSize());
        timer = domain.guard.timer(this::timerFired);
    }

    // Starting.

    void call(Session session, Opening own, Supplier<Session> another) {
        opening = own;
        redial = session.isUp() ? another : null;
        if (own.door() != 0) {
            output.retain(domain.chunks);
        }
        dial(session);
    }

    void join(Session session, Handover handover) {
        joins = true;
        opening = new Opening(0, 0, handover.token(), Lane.NO_DATA);
        output.grant((int) handover.sendLimit());
        dial(session);
    }

    private void dial(Session session) {
        firstDue = joins ? Frame.JOIN : Frame.OPEN;
        lane = session.open(this);
        timer.schedule(domain.connectNanos());
        session.pump();
    }

    /** The lane is null if the caller has given up. */
    void accept(@Nullable Lane called, int limit, Opening callers, Opening answer) {
        timer.schedule(0);
        if (called != null) {
            opening = answer;
            movable = callers.door() != 0 && Multiplexer.isLoopback(called.session.peer) ? callers : null;
            output.grant(limit);
            answer(called);
        }
    }

    private void answer(Lane called) {
        lane = called;
        open = true;
        firstDue = Frame.ACCEPT;
        called.use(this);
        speakSoon();
    }

    /** Tells the owner that it is up, which an accepted stream cannot do while it is being made. */
    void announce() {
        announce(Lane.NO_DATA);
    }

    private void announce(byte[] data) {
        if (!announced && lane != null) {
            announced = true;
            timer.cancel();
            owner.routed(lane.session.route());
            owner.connected(data);
        }
    }

    private void timerFired() {
        Supplier<Session> another = redial;
        redial = null;
        if (open) {
            announce();
        } else if (joins && firstDue == null) {
            // The peer may yet act on it and leave the old session, so only its answer or its death decides.
            return;
        } else if (lane != null) {
            fail(new Failure(
                    ErrorCode.TIMED_OUT, lane.session.peer + " did not take the stream within connect.timeout"));
        } else if (another == null) {
            fail(new Failure(ErrorCode.DISCONNECTED, "the caller has given up"));
        } else {
            try {
                dial(another.get());
            } catch (WeftException refused) {
                fail(refused.failure());
            }
        }
    }

    // Moving.

    /** Null if it cannot move. */
    @Nullable
    Handover handOver() {
        Opening callers = movable;
        if (callers == null || lane == null || finished || outputShut || intake.wasRead() || output.taken() > 0) {
            return null;
        }
        Address peer = lane.session.peer;
        Address door =
                Address.of(peer.scheme(), new InetSocketAddress(InetAddress.getLoopbackAddress(), callers.door()));
        return new Handover(door, callers.token(), address, options, intake.grows(), output.limit());
    }

    /** The peer carries on in another session, where both start again. Returns false if it is too late for that. */
    boolean moveTo(Lane next) {
        Lane old = lane;
        // A close or an exit that has seen the bytes delivered would not wait for them a second time.
        boolean leaving = outputShut || partingDue || partedAt >= 0;
        if (old == null || !open || finished || leaving || !output.rewind()) {
            return false;
        }
        old.leave(Frame.RESET, Lane.NO_DATA);
        old.session.pump();
        intake.restart();
        opening = new Opening(0, 0, 0, Lane.NO_DATA);
        answer(next);
        owner.routed(next.session.route());
        return true;
    }

    // Frames.

    private void speakSoon() {
        if (lane != null) {
            lane.askForTurn();
            lane.session.pump();
        }
    }

    private boolean hasMoreToSend() {
        return output.hasBacklog() || (outputShut && !endSent) || partingDue;
    }

    @Override
    public void speak() {
        Lane own = Objects.requireNonNull(lane);
        if (firstDue != null) {
            own.send(firstDue, intake.tell(), domain.protocol().write(opening));
            firstDue = null;
        } else if (!open) {
            return;
        } else if (output.hasBacklog()) {
            output.sendFromBacklog(own);
            owner.changed();
        } else if (outputShut && !endSent) {
            endSent = true;
            own.send(Frame.END, intake.tell(), Lane.NO_DATA);
        } else if (partingDue) {
            partingDue = false;
            partedAt = output.taken();
            own.send(Frame.PARTING, intake.tell(), Lane.NO_DATA);
        } else if (grantDue) {
            grantDue = false;
            own.send(Frame.GRANT, intake.tell(), Lane.NO_DATA);
        }
        if (open && (hasMoreToSend() || grantDue)) {
            own.askForTurn();
        }
    }

    @Override
    public void hear(Frame frame, int limit, ByteBuffer source, int offset, int length) {
        Protocol.require(open != (frame == Frame.ACCEPT), "a frame is out of place");
        output.grant(limit);
        if (frame == Frame.ACCEPT) {
            accepted(domain.protocol().read(Session.copy(source, offset, length)));
            return;
        } else if (!announced) {
            announce();
        }
        Protocol.require(!finished || frame == Frame.GRANT || frame == Frame.PARTING, "it wrote after its end");
        if (frame == Frame.DATA || frame == Frame.STALLED) {
            take(frame, source, offset, length);
        } else if (frame == Frame.END) {
            finish();
        } else {
            peerParted |= frame == Frame.PARTING;
        }
        owner.changed();
    }

    private void accepted(Opening answer) {
        Lane own = Objects.requireNonNull(lane);
        open = true;
        redial = null;
        if (!joins) {
            address = new Address(address.scheme(), own.session.address().host(), answer.port());
        }
        announce(answer.data());
        if (hasMoreToSend()) {
            own.askForTurn();
        }
    }

    private void take(Frame frame, ByteBuffer source, int offset, int length) {
        peerParted = false;
        try {
            intake.add(source, offset, length);
        } catch (WeftException fault) {
            if (fault.code() == ErrorCode.PROTOCOL) {
                throw fault;
            }
            fail(fault.failure());
            return;
        }
        if (frame == Frame.STALLED) {
            intake.widen(domain.protocol());
        }
        grantIfOwed();
    }

    private void grantIfOwed() {
        // With no protocol to ask, a grant waits for one.
        if (open && !finished && (!domain.hasProtocol() || intake.owesGrant(domain.protocol()))) {
            grantDue = true;
            speakSoon();
        }
    }

    private void finish() {
        finished = true;
        owner.finished();
    }

    @Override
    public void routed(@Nullable Route route) {
        owner.routed(route);
    }

    // Failing.

    @Override
    public void dismissed(Frame word, byte[] data) {
        Address peer = Objects.requireNonNull(lane).session.peer;
        if (open) {
            announce();
            end(new Failure(ErrorCode.DISCONNECTED, peer + " closed the stream"), Lane.NO_DATA);
        } else if (word != Frame.GONE || !triesAgain()) {
            end(new Failure(ErrorCode.REJECTED, peer + " refused the connection"), data);
        }
    }

    @Override
    public void lost(Failure cause) {
        Lane own = Objects.requireNonNull(lane);
        if (open) {
            announce();
            lostSends = !finished && (output.hasBacklog() || (own.session.lostSends() && !own.isDelivered()));
            if (peerParted
                    && !finished
                    && (cause.code() == ErrorCode.DISCONNECTED || cause.code() == ErrorCode.UNREACHABLE)) {
                finish();
            }
        }
        if (open || !triesAgain()) {
            end(cause, Lane.NO_DATA);
        }
    }

    private boolean triesAgain() {
        if (redial != null) {
            lane = null;
            timer.schedule(0);
        }
        return redial != null;
    }

    private void fail(Failure cause) {
        lostSends = open && output.hasBacklog();
        leave();
        end(cause, Lane.NO_DATA);
    }

    private void end(Failure cause, byte[] data) {
        lane = null;
        timer.cancel();
        output.clear();
        owner.lost(cause, data);
    }

    private void leave() {
        Lane own = lane;
        lane = null;
        if (own != null) {
            own.leave(Frame.RESET, Lane.NO_DATA);
            own.session.pump();
        }
    }

    // What the owner asks.

    @Override
    public Address address() {
        return address;
    }

    @Override
    public StreamOptions options() {
        return options;
    }

    @Override
    public int readable() {
        return intake.readable();
    }

    @Override
    public void peek(ByteBuffer target, int offset, int length) {
        intake.peek(target, offset, length);
    }

    @Override
    public void consume(int length) {
        intake.consume(length);
        if (movable != null) {
            // So that the caller lets go of its copy.
            movable = null;
            grantDue = true;
            speakSoon();
        } else {
            grantIfOwed();
        }
    }

    @Override
    public void shutdownInput() {
        intake.shut();
        grantIfOwed();
    }

    @Override
    public int writable() {
        return lane == null ? 0 : output.writable();
    }

    @Override
    public void write(ByteBuffer source, int offset, int length, boolean more) {
        Lane own = Objects.requireNonNull(lane);
        output.write(own, open, source, offset, length, more);
        if (!more) {
            own.session.pump();
        }
    }

    @Override
    public boolean hasBacklog() {
        return output.hasBacklog();
    }

    @Override
    public void shutdownOutput() {
        outputShut = true;
        speakSoon();
    }

    @Override
    public void part() {
        partingDue = partedAt != output.taken();
        speakSoon();
        if (lane != null) {
            lane.session.part();
        }
    }

    @Override
    public boolean drained() {
        if (lane == null || !(open || joins)) {
            return true;
        }
        // As a container stops, the protocol may go before the close. The parting then stands for the end.
        boolean said = !hasMoreToSend() || (!domain.hasProtocol() && partedAt == output.taken());
        return said && firstDue == null && lane.isDelivered();
    }

    @Override
    public long progress() {
        return lane == null ? 0 : lane.session.progress();
    }

    @Override
    public boolean lostSends() {
        return lostSends;
    }

    @Override
    public void report(ObjLongConsumer<String> counters) {
        if (lane != null) {
            lane.session.report(counters);
        }
    }

    @Override
    public void close() {
        timer.cancel();
        leave();
        output.clear();
        intake.shut();
        whenClosed.run();
        domain.closed(owner);
    }
}
