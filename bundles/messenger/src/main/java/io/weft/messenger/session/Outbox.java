package io.weft.messenger.session;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.Spin;
import io.weft.api.WeftException;
import io.weft.messenger.threads.QueueReaders;
import io.weft.messenger.threads.Stages;
import io.weft.messenger.wire.Frame;
import io.weft.messenger.wire.FrameWriter;
import io.weft.messenger.wire.Kind;
import io.weft.messenger.wire.Parts;
import io.weft.messenger.wire.Piece;
import io.weft.messenger.wire.Pieces;
import io.weft.messenger.wire.Terms;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What the application sends to one peer: the wait for room, the copy, and the order. Thread-safe, by the session's lock. */
final class Outbox {
    /** A sender with this many messages out reads their answers itself, once in so many. */
    private static final int BURST = 64;

    private static final int BYTES_PER_NANO = 4;

    final Window window;
    final Allowance allowance;
    final Calls calls;

    private final ConnectedPeer session;
    private final Terms terms;
    private final Pieces pieces;
    private final QueueReaders readers;
    private final Pieces.Cursor cursor = new Pieces.Cursor();
    private final Spin spin = new Spin();

    /** The threads that wait for room, of which the first may get to overdraw. */
    private final ArrayDeque<Thread> line = new ArrayDeque<>(1);

    private final AtomicBoolean roomChanged = new AtomicBoolean();
    private final BooleanSupplier hasRoomChanged = roomChanged::get;
    private int sleepers;
    private long syncsSent;
    private long syncsAnswered;
    private long oneWaysAtSync;

    Outbox(ConnectedPeer session, Terms terms, FrameWriter writer, Stages stages) {
        this.session = session;
        this.terms = terms;
        pieces = session.shared.pieces();
        readers = session.shared.readers();
        window = new Window(terms);
        allowance = new Allowance(writer, pieces);
        calls = new Calls(session, window, writer, allowance, stages);
    }

    /** Copies a long message, outside the lock, for which the thread that polls may be waiting. */
    Piece bodyOf(Parts message) {
        return pieces.copy(message, Math.min(terms.pieceSize(), Pieces.USUAL_SIZE), cursor);
    }

    /** A one-way message is in as few pieces as can be, since its handler reads one where it lies. */
    private Piece bodyOf(ByteBuffer oneWay, @Nullable Piece copied) {
        return copied != null
                ? pieces.share(copied, terms.pieceSize())
                : pieces.copy(oneWay, terms.pieceSize(), cursor);
    }

    <T extends @Nullable Object> CompletableFuture<T> post(
            Kind kind, long tag, Parts message, Function<Parts, T> result, Duration timeout) {
        Call<T> call = new Call<>(session, kind, tag, message, result, timeout, false);
        try {
            if (send(call, call.kind, tag, message.inline(), null, Duration.ZERO)) {
                readers.sentAt(call.startNanos);
            } else {
                call.completeExceptionally(full().toException());
            }
        } catch (WeftException refused) {
            call.completeExceptionally(refused);
        } catch (InterruptedException neverWaits) {
            throw new IllegalStateException(neverWaits);
        }
        return call;
    }

    <T> T call(long tag, Parts request, Function<Parts, T> result, Duration timeout) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        Call<T> call = new Call<>(session, Kind.REQUEST, tag, request, result, timeout, true);
        if (!send(call, call.kind, tag, request.inline(), null, timeout)) {
            throw full().toException();
        }
        pollFor(call, call.size, false);
        if (!call.await()) {
            session.giveUp(call);
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
        return call.result();
    }

    Failure full() {
        synchronized (session) {
            return window.full(session);
        }
    }

    /** The peer copies a message of that size and perhaps as long a reply, which is no sign that it is slow. */
    boolean pollFor(BooleanSupplier condition, int size, boolean regular) {
        return readers.pollFor(condition, spin, size / BYTES_PER_NANO, regular);
    }

    /**
     * Sends a message, and returns false if there was no room for it in time.
     *
     * @param call null for a one-way message
     * @param copied a long message's bytes, if they were copied for several peers
     * @throws WeftException if it is too large, or the peer is closed or down
     */
    boolean send(@Nullable Call<?> call, Kind kind, long tag, ByteBuffer bytes, @Nullable Piece copied, Duration wait)
            throws InterruptedException {
        Window.Sender sender = call != null
                ? (call.blocks ? Window.Sender.CALL : Window.Sender.FUTURE)
                : copied != null ? Window.Sender.SHARED : Window.Sender.ONE_WAY;
        int size = call != null ? call.size : bytes.remaining();
        if (Frame.isInline(size) && admit(call, kind, tag, bytes, null, sender)) {
            return true;
        }
        Piece body = null;
        try {
            for (long start = System.nanoTime(); size > terms.messageSize() || awaitRoom(size, sender, start, wait); ) {
                requireUsable(size);
                if (body == null && !Frame.isInline(size)) {
                    body = call != null ? bodyOf(call.request()) : bodyOf(bytes, copied);
                }
                Piece given = body;
                // After a fault, nobody knows who has it.
                body = null;
                if (admit(call, kind, tag, bytes, given, sender)) {
                    return true;
                }
                body = given;
            }
            return false;
        } finally {
            pieces.release(body);
        }
    }

    private void requireUsable(int size) {
        session.requireOpen();
        if (size > terms.messageSize()) {
            throw new WeftException(
                    ErrorCode.LIMIT, "a message of " + size + " bytes is over the limit of " + terms.messageSize());
        }
    }

    private boolean admit(
            @Nullable Call<?> call, Kind kind, long tag, ByteBuffer bytes, @Nullable Piece body, Window.Sender sender) {
        int size = call != null ? call.size : bytes.remaining();
        boolean inBurst;
        synchronized (session) {
            if (!session.isOpen() || size > terms.messageSize() || !window.hasRoom(size, sender)) {
                return false;
            }
            try {
                if (call != null) {
                    calls.send(call, bytes, body);
                } else {
                    var unused = allowance.send(kind, 0, tag, bytes, body);
                    window.addOneWay(size);
                }
            } catch (RuntimeException | Error thrown) {
                session.broke(thrown);
                throw thrown;
            }
            session.flush();
            inBurst = window.messages() >= BURST && window.admitted() % BURST == 0;
        }
        if (inBurst) {
            readers.pollInPassing();
        }
        return true;
    }

    boolean awaitRoom(int size, Duration timeout) throws InterruptedException {
        return hasRoom(size, Window.Sender.FUTURE) || awaitRoom(size, Window.Sender.FUTURE, System.nanoTime(), timeout);
    }

    /** A peer that is closed or down counts as having room. */
    private boolean hasRoom(int size, Window.Sender sender) {
        synchronized (session) {
            boolean found = !session.isOpen() || window.hasRoom(size, sender);
            if (found) {
                window.assure(size);
            }
            return found;
        }
    }

    private boolean awaitRoom(int size, Window.Sender sender, long start, Duration timeout)
            throws InterruptedException {
        if (hasRoom(size, sender)) {
            return true;
        }
        long admittedBefore;
        synchronized (session) {
            askAfterOneWays();
            admittedBefore = window.admitted();
            line.add(Thread.currentThread());
        }
        try {
            readers.pollInPassing();
            for (boolean polls = true; ; polls = polls && pollFor(hasRoomChanged, size, true)) {
                synchronized (session) {
                    if (line.peek() == Thread.currentThread() && !timeout.isZero()) {
                        window.giveTurn(size, window.admitted() != admittedBefore);
                    }
                    long left = TimeUnit.NANOSECONDS.convert(timeout) - (System.nanoTime() - start);
                    if (hasRoom(size, sender) || left <= 0) {
                        return hasRoom(size, sender);
                    }
                    roomChanged.set(false);
                    askAfterOneWays();
                    if (!polls) {
                        sleep(left);
                    }
                }
            }
        } finally {
            synchronized (session) {
                line.remove(Thread.currentThread());
                roomChanged();
            }
        }
    }

    private void sleep(long nanos) throws InterruptedException {
        readers.rouseLeader();
        sleepers++;
        try {
            TimeUnit.NANOSECONDS.timedWait(session, nanos);
        } finally {
            sleepers--;
        }
    }

    // Under the lock.

    /** Has those who wait for room look again. */
    void roomChanged() {
        if (!line.isEmpty()) {
            roomChanged.setRelease(true);
        }
        if (sleepers > 0) {
            session.notifyAll();
        }
    }

    /** The peer tells of the last few one-way messages only when it is asked. */
    void askAfterOneWays() {
        if (window.oneWays() > 0 && window.oneWaysSent() != oneWaysAtSync && session.isUp()) {
            oneWaysAtSync = window.oneWaysSent();
            var unused = sync();
        }
    }

    /** Asks the peer to say when it has read all that was sent so far. Returns the frame if that has to wait. */
    Allowance.@Nullable Waiting sync() {
        Allowance.Waiting frame = allowance.send(Kind.SYNC, ++syncsSent, 0, Frame.NO_BYTES, null);
        session.flush();
        return frame;
    }

    long syncsSent() {
        return syncsSent;
    }

    long syncsAnswered() {
        return syncsAnswered;
    }

    void synced(long id) {
        syncsAnswered = id;
    }

    /** Whether anything is awaited from the peer, so that somebody must poll. */
    boolean expects() {
        return window.messages() > window.oneWays()
                || allowance.hasWaiting()
                || syncsAnswered != syncsSent
                || !line.isEmpty();
    }
}
