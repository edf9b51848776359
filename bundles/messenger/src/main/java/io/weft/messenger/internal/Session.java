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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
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
    record Shared(MessengerOptions options, Handlers handlers, Threads threads, Consumer<Session> onEnd) {}

    /** A message of ours with no answer yet. It keeps its place in the window past its deadline, as the peer has it. */
    private record Call(Frame message, Consumer<byte[]> succeed, CompletableFuture<?> future, Future<?> deadline) {}

    final long id;
    final Endpoint endpoint;

    private final Address address;
    private final Terms terms;
    private final Shared shared;
    private final FrameReader reader;
    private final FrameWriter writer;
    private final ExecutorService handlerThread;
    private final ExecutorService futureThread;
    private final Map<Long, Call> calls = new LinkedHashMap<>();
    private long lastCallId;
    private int outgoing;
    private long outgoingBytes;
    private int incoming;
    private long incomingBytes;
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
        handlerThread = shared.threads().forHandlers(address);
        futureThread = shared.threads().forFutures(address);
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
        call(Frame.Kind.MESSAGE, tag, bytes, timeout, future, unused -> future.complete(null));
        return future;
    }

    @Override
    public CompletableFuture<byte[]> request(long tag, byte[] bytes) {
        return request(tag, bytes, shared.options().timeout());
    }

    @Override
    public CompletableFuture<byte[]> request(long tag, byte[] bytes, Duration timeout) {
        CompletableFuture<byte[]> future = new CompletableFuture<>();
        call(Frame.Kind.REQUEST, tag, bytes, timeout, future, future::complete);
        return future;
    }

    private void call(
            Frame.Kind kind,
            long tag,
            byte[] bytes,
            Duration timeout,
            CompletableFuture<?> future,
            Consumer<byte[]> succeed) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException("the timeout must be positive");
        }
        // Outside the lock, for which the progress thread may be waiting.
        byte[] copy = bytes.length <= terms.messageSize() ? bytes.clone() : bytes;
        synchronized (this) {
            Failure refusal = refusal(copy.length);
            if (refusal != null) {
                future.completeExceptionally(refusal.toException());
                return;
            }
            long callId = ++lastCallId;
            Frame message = new Frame(kind, callId, tag, copy);
            Future<?> deadline = shared.threads().after(timeout, () -> expire(callId, timeout));
            calls.put(callId, new Call(message, succeed, future, deadline));
            outgoing++;
            outgoingBytes += copy.length;
            writer.add(message);
            flush();
        }
    }

    private @Nullable Failure refusal(int size) {
        if (linger != null) {
            return new Failure(ErrorCode.CLOSED, "the connection to " + address + " was closed");
        } else if (ended != null) {
            return ended;
        } else if (size > terms.messageSize()) {
            return new Failure(
                    ErrorCode.LIMIT, "a message of " + size + " bytes is over the limit of " + terms.messageSize());
        } else if (!terms.admits(outgoing, outgoingBytes, size)) {
            return new Failure(
                    ErrorCode.LIMIT,
                    "the queue to %s is full, with %d unanswered messages of %d bytes; wait with awaitRoom"
                            .formatted(address, outgoing, outgoingBytes));
        }
        return null;
    }

    @Override
    public synchronized boolean awaitRoom(int size, Duration timeout) throws InterruptedException {
        long start = System.nanoTime();
        while (isUp() && !terms.admits(outgoing, outgoingBytes, size)) {
            long left = TimeUnit.NANOSECONDS.convert(timeout) - (System.nanoTime() - start);
            if (left <= 0) {
                return false;
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        return true;
    }

    private synchronized void expire(long callId, Duration timeout) {
        Call call = calls.get(callId);
        if (call == null) {
            return;
        }
        var late = new WeftException(
                ErrorCode.TIMED_OUT,
                "%s did not answer tag %d within %d ms".formatted(address, call.message.tag, timeout.toMillis()));
        if (writer.withdraw(call.message)) {
            calls.remove(callId);
            finish(call, () -> call.future.completeExceptionally(late));
            endIfDone();
        } else {
            futureThread.execute(() -> call.future.completeExceptionally(late));
        }
    }

    /** The window is freed on the futures' thread, so that a stage which blocks holds up the sender, not the heap. */
    private void finish(Call call, Runnable completion) {
        call.deadline.cancel(false);
        futureThread.execute(() -> {
            synchronized (this) {
                outgoing--;
                outgoingBytes -= call.message.bytes.length;
                notifyAll();
            }
            completion.run();
        });
    }

    /** Called by the progress thread. The future is that of {@code connect}, if this side connected. */
    void start(@Nullable CompletableFuture<Peer> connected) {
        synchronized (this) {
            handlerThread.execute(() -> shared.handlers().up(this));
            if (connected != null) {
                futureThread.execute(() -> {
                    if (!connected.complete(this)) {
                        close();
                    }
                });
            }
        }
        receive(reader::post);
    }

    /** Called by the progress thread. */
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
            end(new Failure(ErrorCode.LIMIT, "the heap has no room for a message from " + address));
        }
    }

    private synchronized void arrived(Frame frame) {
        if (!isUp()) {
            return;
        }
        if (frame.kind.isAnswer()) {
            answered(frame);
            return;
        }
        // The peer frees its window only as answers reach it, so those that are still here count too.
        if (!terms.admits(incoming, incomingBytes, frame.bytes.length) || writer.answers() > terms.queueMessages()) {
            throw new WeftException(ErrorCode.PROTOCOL, "the peer sent more than its queue may hold");
        }
        if (linger != null) {
            writer.add(Frame.failure(Frame.Kind.CLOSING, frame.id, "the peer is closing"));
            flush();
            return;
        }
        incoming++;
        incomingBytes += frame.bytes.length;
        handlerThread.execute(() -> {
            awaitRoomForAnswers();
            shared.handlers().handle(this, frame, terms.messageSize(), answer -> answer(frame, answer));
        });
    }

    private void answered(Frame answer) {
        Call call = calls.remove(answer.id);
        if (call == null) {
            throw new WeftException(ErrorCode.PROTOCOL, "the peer answered a message that was not sent");
        }
        ErrorCode code = answer.kind.failure;
        finish(call, () -> {
            if (code == null) {
                call.succeed.accept(answer.bytes);
            } else {
                call.future.completeExceptionally(new WeftException(code, address + ": " + Frame.text(answer.bytes)));
            }
        });
        endIfDone();
    }

    /** Small requests may have large replies, which would pile up for a peer that has paused. */
    private synchronized void awaitRoomForAnswers() {
        try {
            while (writer.answerBytes() > terms.queueBytes()) {
                wait();
            }
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void answer(Frame message, Frame answer) {
        incoming--;
        incomingBytes -= message.bytes.length;
        if (isUp()) {
            writer.add(answer);
            flush();
        }
    }

    /** Called by the progress thread. */
    synchronized void sent() {
        writer.sent();
        flush();
        notifyAll();
        endIfDone();
    }

    /** When the connection is lost, the receive's failure ends the session, after all that had arrived is read. */
    synchronized void sendFailed(Failure failure) {
        cannotSend = true;
        if (failure.code() != ErrorCode.DISCONNECTED) {
            end(failure);
        }
    }

    private void flush() {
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
        flush();
    }

    @Override
    public synchronized void close() {
        if (isUp() && linger == null) {
            var unanswered = new Failure(ErrorCode.CANCELED, "the connection to " + address + " was closed unanswered");
            linger = shared.threads().after(shared.options().linger(), () -> end(unanswered));
            endIfDone();
        }
    }

    private void endIfDone() {
        if (linger != null && calls.isEmpty() && incoming == 0 && writer.isIdle()) {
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
        calls.values().forEach(call -> finish(call, () -> call.future.completeExceptionally(cut.toException())));
        calls.clear();
        writer.clear();
        notifyAll();
        handlerThread.execute(() -> shared.handlers().down(this, failure));
        handlerThread.shutdown();
        futureThread.shutdown();
        shared.onEnd().accept(this);
    }

    /** Whether it has ended, and its last handler and stage have returned. */
    boolean isQuiet() {
        return handlerThread.isTerminated() && futureThread.isTerminated();
    }

    /** Once it has ended, gives its handlers and stages until the deadline, then interrupts the handlers. */
    void stopHandlers(long deadlineNanos) throws InterruptedException {
        try {
            handlerThread.awaitTermination(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
            futureThread.awaitTermination(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
        } finally {
            Failure failure = Objects.requireNonNull(ended);
            if (!handlerThread.shutdownNow().isEmpty()) {
                // The last of the dropped tasks was this event.
                shared.threads().aside(() -> shared.handlers().down(this, failure));
            }
        }
    }

    @Override
    public String toString() {
        return address.toString();
    }
}
