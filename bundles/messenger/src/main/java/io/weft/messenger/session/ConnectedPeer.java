package io.weft.messenger.session;

import io.weft.api.Address;
import io.weft.api.Endpoint;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.Handle;
import io.weft.api.PeerStatus;
import io.weft.api.Route;
import io.weft.api.Views;
import io.weft.api.WeftException;
import io.weft.messenger.Peer;
import io.weft.messenger.Viewer;
import io.weft.messenger.threads.Stages;
import io.weft.messenger.wire.FrameWriter;
import io.weft.messenger.wire.Kind;
import io.weft.messenger.wire.Parts;
import io.weft.messenger.wire.Terms;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A peer that came up. Each side keeps its unanswered messages within the agreed window and its credit, so the other can
 * always receive, and answers never wait behind a slow handler.
 *
 * <p>A fault in the midst of a step, such as a want of memory, ends this session and no other: see {@link #broke}.
 *
 * <p>Thread-safe. Its lock is taken before a domain's gate, and no application code runs under it.
 */
public final class ConnectedPeer implements Peer {
    private static final Logger LOG = LoggerFactory.getLogger(ConnectedPeer.class);
    private static final Duration RETRY = Duration.ofMillis(1);

    public final Endpoint endpoint;

    final Shared shared;
    final Outbox outbox;

    private final Address address;
    private final FrameWriter writer;
    private final Stages stages;
    private final Inflow inflow;
    private final Backlog backlog = new Backlog();
    private final Linger linger;
    private final AtomicBoolean downReported = new AtomicBoolean();
    private final CompletableFuture<Failure> over = new CompletableFuture<>();
    private final CompletableFuture<Failure> down = new CompletableFuture<>();

    /** The future of {@code connect}, until it is sure to complete. */
    private @Nullable CompletableFuture<Peer> connecting;

    private @Nullable Future<?> retry;
    private @Nullable Future<?> lingering;
    private boolean expects;
    private boolean cannotSend;
    private boolean downQueued;
    private boolean retired;
    private volatile @Nullable Throwable fault;
    private volatile @Nullable Failure ended;

    public ConnectedPeer(Endpoint endpoint, int injectSize, Address address, Terms terms, Shared shared) {
        this.endpoint = endpoint;
        this.address = address;
        this.shared = shared;
        writer = new FrameWriter(endpoint, shared.pieces(), injectSize, this::sent);
        linger = new Linger(shared.options());
        stages = new Stages(shared.threads().forFutures(address), shared.threads().troubles);
        outbox = new Outbox(this, terms, writer, stages);
        inflow = new Inflow(this, terms, writer, stages);
    }

    @Override
    public Address address() {
        return address;
    }

    @Override
    public synchronized @Nullable Route route() {
        List<PeerStatus> status = isUp() ? endpoint.peers() : List.of();
        return status.isEmpty() ? null : status.get(0).route();
    }

    @Override
    public boolean isUp() {
        return ended == null;
    }

    @Override
    public CompletableFuture<Void> send(long tag, byte[] bytes) {
        return send(tag, bytes, shared.options().timeout());
    }

    @Override
    public CompletableFuture<Void> send(long tag, byte[] bytes, Duration timeout) {
        return outbox.post(Kind.MESSAGE, tag, Parts.of(bytes), reply -> null, timeout);
    }

    @Override
    public CompletableFuture<byte[]> request(long tag, byte[] bytes) {
        return request(tag, bytes, shared.options().timeout());
    }

    @Override
    public CompletableFuture<byte[]> request(long tag, byte[] bytes, Duration timeout) {
        return outbox.post(Kind.REQUEST, tag, Parts.of(bytes), Parts::joined, timeout);
    }

    @Override
    public CompletableFuture<List<byte[]>> request(long tag, List<byte[]> parts, Duration timeout) {
        return outbox.post(Kind.REQUEST, tag, new Parts(parts), Parts::arrays, timeout);
    }

    @Override
    public byte[] call(long tag, byte[] bytes) throws InterruptedException {
        return call(tag, bytes, shared.options().timeout());
    }

    @Override
    public byte[] call(long tag, byte[] bytes, Duration timeout) throws InterruptedException {
        return outbox.call(tag, Parts.of(bytes), Parts::joined, timeout);
    }

    @Override
    public List<byte[]> call(long tag, List<byte[]> parts, Duration timeout) throws InterruptedException {
        return outbox.call(tag, new Parts(parts), Parts::arrays, timeout);
    }

    @Override
    public boolean offer(long tag, ByteBuffer bytes) {
        try {
            return outbox.send(null, Kind.ONE_WAY, tag, bytes, null, Duration.ZERO);
        } catch (InterruptedException neverWaits) {
            throw new IllegalStateException(neverWaits);
        }
    }

    @Override
    public void put(long tag, ByteBuffer bytes) throws InterruptedException {
        if (!outbox.send(null, Kind.ONE_WAY, tag, bytes, null, shared.options().timeout())) {
            throw outbox.full().toException();
        }
    }

    @Override
    public synchronized CompletableFuture<Handle> subscribe(String topic, Viewer viewer, Consumer<Failure> onEnd) {
        try {
            shared.readers().rouseLeader();
            return inflow.subscriptions.subscribe(topic, viewer, onEnd);
        } catch (WeftException refused) {
            return CompletableFuture.failedFuture(refused);
        }
    }

    /** Whether it takes new messages. */
    boolean isOpen() {
        return ended == null && !linger.hasBegun();
    }

    /** Whether it is up, and no step was cut off. */
    boolean isSound() {
        return ended == null && fault == null;
    }

    void requireOpen() {
        Failure refusal = linger.hasBegun() ? closed() : ended;
        if (refusal != null) {
            throw refusal.toException();
        }
    }

    private Failure closed() {
        return new Failure(ErrorCode.CLOSED, "the connection to " + address + " was closed");
    }

    @Override
    public boolean awaitRoom(int size, Duration timeout) throws InterruptedException {
        return outbox.awaitRoom(size, timeout);
    }

    synchronized void giveUp(Call<?> call) {
        try {
            outbox.calls.giveUp(call);
        } catch (RuntimeException | Error thrown) {
            broke(thrown);
            throw thrown;
        }
        flushAndResume();
    }

    /** Called by the timer. */
    synchronized void expire() {
        try {
            outbox.calls.expire();
            flushAndResume();
        } catch (Throwable thrown) {
            broke(thrown);
        }
    }

    /** Called once, before any poll can find it. The future is that of {@code connect}, if this side connected. */
    public synchronized void start(@Nullable CompletableFuture<Peer> connected) {
        connecting = connected;
        try {
            inflow.mailbox.post(() -> shared.handlers().up(this));
            if (connected != null) {
                stages.execute(() -> {
                    connected.complete(this);
                    if (connected.isCompletedExceptionally() || connected.join() != this) {
                        close();
                    }
                });
            }
            connecting = null;
        } catch (Throwable thrown) {
            broke(thrown);
        }
    }

    /** Called from within a poll. Returns whether a message keeps the views. */
    public boolean received(Views views) {
        return isSound() && inflow.read(views);
    }

    /** Called from within a poll. */
    private synchronized void sent(int answerBytes, boolean wasLong, @Nullable Failure failure) {
        // Small sends may be refusals, of which a peer can cause any number.
        if (wasLong) {
            progressed();
        }
        writer.sent(answerBytes);
        if (failure != null) {
            sendFailed(failure);
        }
        flushAndResume();
    }

    /** When the connection is lost, the view queue ends the session, after all that had arrived is read. */
    private void sendFailed(Failure failure) {
        cannotSend = true;
        if (failure.code() != ErrorCode.DISCONNECTED) {
            end(failure);
        }
    }

    /** Under the lock. It throws nothing. */
    void flush() {
        try {
            if (isSound() && !cannotSend) {
                write();
            }
        } catch (Throwable thrown) {
            broke(thrown);
        }
    }

    private void write() {
        try {
            inflow.intake.settle();
            outbox.allowance.pass();
            if (!writer.flush() && retry == null) {
                retry = shared.threads().after(RETRY, this::flushAgain);
            }
            backlog.set(outbox.window.cost() + writer.answerBytes());
            expect(outbox.expects());
        } catch (WeftException refused) {
            sendFailed(refused.failure());
        }
    }

    private void expect(boolean anything) {
        if (anything != expects) {
            expects = anything;
            shared.readers().expect(anything ? 1 : -1);
        }
    }

    /** For a thread that may not take the lock. */
    void flushSoon() {
        try {
            var unused = shared.threads().after(Duration.ZERO, this::flushAgain);
        } catch (Throwable thrown) {
            shared.threads().troubles.report(thrown);
        }
    }

    private synchronized void flushAgain() {
        retry = null;
        flushAndResume();
    }

    /** As {@link #flush}, after something that may have made room or let a close end. */
    void flushAndResume() {
        try {
            flush();
            inflow.deliveries.resume();
            outbox.roomChanged();
            endIfDone();
        } catch (Throwable thrown) {
            broke(thrown);
        }
    }

    /** Something that a close waits for has happened. */
    void progressed() {
        linger.progressed();
        shared.linger().progressed();
    }

    @Override
    public synchronized void close() {
        if (isUp() && !linger.hasBegun()) {
            linger.begin();
            notifyAll();
            lingerOn();
        }
    }

    private synchronized void lingerOn() {
        try {
            outbox.askAfterOneWays();
            endIfDone();
            long left = linger.nanosLeft(writer.pieceSize());
            if (isUp() && left > 0) {
                lingering = shared.threads().after(Duration.ofNanos(left), this::lingerOn);
            } else if (isUp()) {
                int ours = unfinished();
                int theirs = inflow.deliveries.wanted();
                end(new Failure(ErrorCode.CANCELED, "the connection to " + address + " was closed unanswered"));
                LOG.warn("Closing gave up on {}, with {} messages to it and {} from it unanswered", this, ours, theirs);
            }
        } catch (Throwable thrown) {
            broke(thrown);
        }
    }

    private int unfinished() {
        return outbox.calls.awaited() + outbox.window.oneWays();
    }

    private void endIfDone() {
        if (linger.hasBegun() && isUp() && unfinished() == 0 && inflow.deliveries.wanted() == 0 && writer.isIdle()) {
            end(closed());
        }
    }

    public synchronized Exit beginExit() {
        return new Exit(this, writer);
    }

    /**
     * A step was cut off by what was thrown, so the session must end. If there is no memory for that now, the watcher
     * does it. It throws nothing.
     */
    void broke(Throwable thrown) {
        if (fault == null) {
            fault = thrown;
        }
        if (thrown instanceof WeftException refused) {
            end(refused.failure());
        } else {
            shared.threads().troubles.report(thrown);
        }
    }

    /** Called by the watcher after a trouble. */
    public synchronized void repair() {
        Throwable cause = fault;
        if (ended != null) {
            end(ended);
        } else if (cause instanceof OutOfMemoryError) {
            end(new Failure(ErrorCode.LIMIT, "no memory was left for the connection to " + address));
        } else if (cause != null) {
            end(new Failure(ErrorCode.IO, "the connection to " + address + " met a fault: " + cause));
        } else {
            flushAndResume();
        }
        stages.repair();
    }

    /** Fails what is unanswered. Messages that had arrived are still handled. It throws nothing. */
    public synchronized void end(Failure failure) {
        if (ended == null) {
            ended = failure;
        }
        notifyAll();
        try {
            clearUp(ended);
        } catch (Throwable thrown) {
            shared.threads().troubles.report(thrown);
        }
    }

    /** Each step can be taken again, if a later one runs out of memory. */
    private void clearUp(Failure failure) {
        outbox.allowance.clear();
        writer.clear();
        backlog.set(0);
        expect(false);
        inflow.intake.end();
        inflow.deliveries.end();
        if (retired) {
            return;
        }
        if (lingering != null) {
            lingering.cancel(false);
        }
        // These codes promise a sender that the handler did not run, which nobody knows of a message under way.
        Failure cut = failure.code() == ErrorCode.LIMIT || failure.code() == ErrorCode.CLOSED
                ? new Failure(ErrorCode.DISCONNECTED, failure.message())
                : failure;
        outbox.calls.failAll(cut);
        inflow.subscriptions.end(cut);
        shared.topics().unsubscribeAll(this);
        CompletableFuture<Peer> connected = connecting;
        if (connected != null) {
            stages.execute(() -> connected.completeExceptionally(failure.toException()));
            connecting = null;
        }
        if (!downQueued) {
            inflow.mailbox.post(this::reportDown);
            downQueued = true;
        }
        shared.onEnd().accept(this);
        over.complete(failure);
        retired = true;
        stages.finish();
    }

    /** Once it has ended, tells the listeners, unless they have been told. */
    public void reportDown() {
        if (!downReported.getAndSet(true)) {
            Failure cause = Objects.requireNonNull(ended);
            inflow.subscriptions.tellEnd(cause);
            shared.handlers().down(this, cause);
            down.complete(cause);
        }
    }

    /** Completes as it ends, under its lock, so a stage must run elsewhere. */
    public CompletionStage<Failure> over() {
        return over;
    }

    /** Completes after the listeners have heard of its end. */
    public CompletionStage<Failure> down() {
        return down;
    }

    public boolean isDownReported() {
        return downReported.get();
    }

    /** Whether it has ended, and its last handler and stage have returned. */
    public boolean isQuiet() {
        return inflow.intake.isOver() && inflow.mailbox.isIdle() && stages.isFinished();
    }

    /** Once the handlers are stopped: returns how many messages will never reach them. */
    public synchronized int abandon() {
        inflow.intake.abandon();
        return inflow.intake.waiting();
    }

    @Override
    public String toString() {
        return address.toString();
    }
}
