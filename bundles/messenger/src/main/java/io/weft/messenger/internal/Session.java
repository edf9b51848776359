package io.weft.messenger.internal;

import io.weft.api.Address;
import io.weft.api.Endpoint;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.PeerStatus;
import io.weft.api.Route;
import io.weft.api.WeftException;
import io.weft.messenger.MessengerOptions;
import io.weft.messenger.Peer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A peer that came up. Each side keeps its unanswered messages within the agreed window, so the other can always
 * receive, and answers never wait behind a slow handler.
 *
 * <p>Thread-safe. Its lock is taken before a domain's gate, and no application code runs under it.
 */
final class Session implements Peer {
    private static final Duration RETRY = Duration.ofMillis(5);

    /** What sessions share with their messenger. */
    record Shared(
            MessengerOptions options, Handlers handlers, Threads threads, Poller poller, Consumer<Session> onEnd) {}

    final long id;
    final Endpoint endpoint;

    private final Address address;
    private final Terms terms;
    private final Shared shared;
    private final FrameReader reader;
    private final FrameWriter writer;
    private final Stages stages;
    private final Calls calls;
    private final Deliveries deliveries;
    private final AtomicBoolean downReported = new AtomicBoolean();
    private final Patience patience = new Patience();
    private @Nullable Future<?> retry;
    private @Nullable Future<?> linger;
    private boolean cannotSend;
    private volatile @Nullable Failure ended;

    Session(long id, Endpoint endpoint, Address address, Terms terms, Shared shared) {
        this.id = id;
        this.endpoint = endpoint;
        this.address = address;
        this.terms = terms;
        this.shared = shared;
        reader = new FrameReader(endpoint, id, terms.messageSize());
        writer = new FrameWriter(endpoint, id);
        stages = new Stages(shared.threads().forFutures(address));
        calls = new Calls(this, terms, writer, shared, stages);
        deliveries = new Deliveries(this, terms, writer, shared);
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
        CompletableFuture<Void> future = new CompletableFuture<>();
        post(Frame.Kind.MESSAGE, tag, bytes, timeout, future, unused -> future.complete(null));
        return future;
    }

    @Override
    public CompletableFuture<byte[]> request(long tag, byte[] bytes) {
        return request(tag, bytes, shared.options().timeout());
    }

    @Override
    public CompletableFuture<byte[]> request(long tag, byte[] bytes, Duration timeout) {
        CompletableFuture<byte[]> future = new CompletableFuture<>();
        post(Frame.Kind.REQUEST, tag, bytes, timeout, future, future::complete);
        return future;
    }

    private void post(
            Frame.Kind kind,
            long tag,
            byte[] bytes,
            Duration timeout,
            CompletableFuture<?> future,
            Consumer<byte[]> succeed) {
        byte[] copy = checkedCopy(bytes, timeout);
        BiConsumer<byte[], @Nullable Failure> completion = (reply, failure) -> {
            if (failure == null) {
                succeed.accept(reply);
            } else {
                future.completeExceptionally(failure.toException());
            }
        };
        synchronized (this) {
            Failure refusal = refusal(copy.length, false);
            if (refusal != null) {
                future.completeExceptionally(refusal.toException());
                return;
            }
            calls.add(new Call(new Frame(kind, calls.nextId(), tag, copy), timeout, System.nanoTime(), completion));
            flush();
        }
        shared.poller().rouseLeader();
    }

    @Override
    public byte[] call(long tag, byte[] bytes) throws InterruptedException {
        return call(tag, bytes, shared.options().timeout());
    }

    @Override
    public byte[] call(long tag, byte[] bytes, Duration timeout) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        long start = System.nanoTime();
        byte[] copy = checkedCopy(bytes, timeout);
        Call call;
        synchronized (this) {
            if (copy.length <= terms.messageSize()) {
                awaitRoom(copy.length, true, timeout);
            }
            Failure refusal = refusal(copy.length, true);
            if (refusal != null) {
                throw refusal.toException();
            }
            call = new Call(new Frame(Frame.Kind.REQUEST, calls.nextId(), tag, copy), timeout, start, null);
            calls.add(call);
            flush();
        }
        shared.poller().pollFor(call, patience);
        call.await();
        if (!call.isOver()) {
            giveUp(call);
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
        return call.reply();
    }

    /** Copies outside the lock, for which the thread that polls may be waiting. */
    private byte[] checkedCopy(byte[] bytes, Duration timeout) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException("the timeout must be positive");
        }
        return bytes.length <= terms.messageSize() ? bytes.clone() : bytes;
    }

    private @Nullable Failure refusal(int size, boolean blocks) {
        if (linger != null) {
            return new Failure(ErrorCode.CLOSED, "the connection to " + address + " was closed");
        } else if (ended != null) {
            return ended;
        } else if (size > terms.messageSize()) {
            return new Failure(
                    ErrorCode.LIMIT, "a message of " + size + " bytes is over the limit of " + terms.messageSize());
        }
        return calls.hasRoom(size, blocks) ? null : calls.full();
    }

    @Override
    public synchronized boolean awaitRoom(int size, Duration timeout) throws InterruptedException {
        return awaitRoom(size, false, timeout);
    }

    private boolean awaitRoom(int size, boolean blocks, Duration timeout) throws InterruptedException {
        if (calls.hasRoom(size, blocks)) {
            return true;
        }
        long start = System.nanoTime();
        while (isUp() && linger == null && !calls.hasRoom(size, blocks)) {
            long left = TimeUnit.NANOSECONDS.convert(timeout) - (System.nanoTime() - start);
            if (left <= 0) {
                return false;
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        return true;
    }

    private synchronized void giveUp(Call call) {
        calls.giveUp(call);
        flush();
        endIfDone();
    }

    /** Called by the timer. */
    synchronized void expire() {
        calls.expire();
        flush();
        endIfDone();
    }

    /** Called once, before any poll can find it. The future is that of {@code connect}, if this side connected. */
    void start(@Nullable CompletableFuture<Peer> connected) {
        synchronized (this) {
            deliveries.inOrder(() -> shared.handlers().up(this));
            if (connected != null) {
                stages.execute(() -> {
                    if (!connected.complete(this)) {
                        close();
                    }
                });
            }
        }
        receive(reader::post);
    }

    /** Called from within a poll. */
    void received(int length) {
        receive(() -> {
            reader.received(length, this::arrived);
            reader.post();
        });
    }

    private void receive(Runnable step) {
        try {
            step.run();
        } catch (WeftException fault) {
            end(fault.failure());
        } catch (OutOfMemoryError full) {
            end(new Failure(ErrorCode.LIMIT, "no memory or thread is left for a message from " + address));
        }
    }

    private synchronized void arrived(Frame frame) {
        if (!isUp()) {
            return;
        }
        if (frame.kind.isAnswer()) {
            calls.answered(frame);
            endIfDone();
        } else if (frame.kind == Frame.Kind.GIVE_UP) {
            deliveries.givenUp(frame.id);
        } else {
            deliveries.arrived(frame, linger != null);
        }
    }

    /** Called from within a poll. */
    synchronized void sent() {
        writer.sent();
        flushAndResume();
        endIfDone();
    }

    /** When the connection is lost, the receive's failure ends the session, after all that had arrived is read. */
    synchronized void sendFailed(Failure failure) {
        cannotSend = true;
        if (failure.code() != ErrorCode.DISCONNECTED) {
            end(failure);
        }
    }

    /** Under the lock. */
    void flush() {
        try {
            if (isUp() && !cannotSend && !writer.flush() && retry == null) {
                retry = shared.threads().after(RETRY, this::flushAgain);
            }
        } catch (WeftException fault) {
            sendFailed(fault.failure());
        }
    }

    private synchronized void flushAgain() {
        retry = null;
        flushAndResume();
    }

    private void flushAndResume() {
        flush();
        deliveries.resume();
        notifyAll();
    }

    @Override
    public synchronized void close() {
        if (isUp() && linger == null) {
            var unanswered = new Failure(ErrorCode.CANCELED, "the connection to " + address + " was closed unanswered");
            linger = shared.threads().after(shared.options().linger(), () -> end(unanswered));
            notifyAll();
            endIfDone();
        }
    }

    private void endIfDone() {
        if (linger != null && calls.isEmpty() && deliveries.isEmpty() && writer.isIdle()) {
            end(new Failure(ErrorCode.CLOSED, "the connection to " + address + " was closed"));
        }
    }

    /** Fails what is unanswered. Messages that had arrived are still handled. */
    synchronized void end(Failure failure) {
        if (!isUp()) {
            return;
        }
        ended = failure;
        if (linger != null) {
            linger.cancel(false);
        }
        // These codes promise a sender that the handler did not run, which nobody knows of a message under way.
        Failure cut = failure.code() == ErrorCode.LIMIT || failure.code() == ErrorCode.CLOSED
                ? new Failure(ErrorCode.DISCONNECTED, failure.message())
                : failure;
        calls.failAll(cut);
        writer.clear();
        notifyAll();
        stages.finish();
        try {
            deliveries.resume();
            deliveries.inOrder(this::reportDown);
        } finally {
            shared.onEnd().accept(this);
        }
    }

    /** Once it has ended, tells the listeners, unless they have been told. */
    void reportDown() {
        if (!downReported.getAndSet(true)) {
            shared.handlers().down(this, Objects.requireNonNull(ended));
        }
    }

    boolean isDownReported() {
        return downReported.get();
    }

    /** Whether it has ended, and its last handler and stage have returned. */
    boolean isQuiet() {
        return deliveries.isQuiet() && stages.isFinished();
    }

    /** Once it has ended, gives its stages until the deadline. */
    void awaitStages(long deadlineNanos) throws InterruptedException {
        stages.awaitFinished(deadlineNanos);
    }

    @Override
    public String toString() {
        return address.toString();
    }
}
