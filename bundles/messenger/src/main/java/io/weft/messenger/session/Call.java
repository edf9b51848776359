package io.weft.messenger.session;

import io.weft.api.Failure;
import io.weft.messenger.wire.Kind;
import io.weft.messenger.wire.Parts;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A message of ours that waits for its answer, and its future. Its outcome is set under the session's lock, and read by
 * any thread. A thread that waits on it polls for the answer first. With no stage to run, whoever reads the answer
 * completes it.
 *
 * @param <T> the type of its result
 */
final class Call<T extends @Nullable Object> extends CompletableFuture<T> implements BooleanSupplier {
    /** Long enough to be for ever, and short enough to compare by subtraction. */
    private static final long LONGEST_NANOS = Long.MAX_VALUE / 4;

    final Kind kind;
    final long tag;
    final int size;
    final Duration timeout;
    final long startNanos = System.nanoTime();
    final long deadlineNanos;

    /** Whether its sender waits in {@link #await}, and has no use for the future. */
    final boolean blocks;

    private final ConnectedPeer session;
    private final Function<Parts, T> result;
    private long id;
    private Allowance.@Nullable Waiting waiting;
    private @Nullable Call<?> next;
    private boolean hasStages;
    private Parts request;
    private Parts reply = Parts.EMPTY;
    private @Nullable Failure failure;
    private boolean settled;
    private volatile boolean over;
    private volatile @Nullable Thread sleeper;

    /** The function makes its result of the reply. */
    Call(
            ConnectedPeer session,
            Kind kind,
            long tag,
            Parts request,
            Function<Parts, T> result,
            Duration timeout,
            boolean blocks) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException("the timeout must be positive");
        }
        this.session = session;
        this.kind = request.isCut() ? Kind.REQUEST_IN_PARTS : kind;
        this.tag = tag;
        this.request = request;
        this.result = result;
        size = request.length();
        this.timeout = timeout;
        this.blocks = blocks;
        deadlineNanos = startNanos + Math.min(TimeUnit.NANOSECONDS.convert(timeout), LONGEST_NANOS);
    }

    /** The sender's own arrays, which it has until it is sent. */
    Parts request() {
        return request;
    }

    /** The frame is null if it is on its way. */
    void sentAs(long number, Allowance.@Nullable Waiting frame) {
        id = number;
        request = Parts.EMPTY;
        waiting = frame;
    }

    long id() {
        return id;
    }

    Allowance.@Nullable Waiting waiting() {
        return waiting;
    }

    @Nullable
    Call<?> next() {
        return next;
    }

    void precede(@Nullable Call<?> later) {
        next = later;
    }

    boolean isSettled() {
        return settled;
    }

    /** Whether a thread that polls for it can stop. */
    @Override
    public boolean getAsBoolean() {
        return over || isDone();
    }

    /** Completes the future here and now, if that runs no code of the application's. */
    boolean completeAlone(Parts answer) {
        boolean alone = !blocks && !hasStages && getNumberOfDependents() == 0;
        if (alone) {
            settled = true;
            waiting = null;
            complete(result.apply(answer));
        }
        return alone;
    }

    /** Gives it its outcome. A future is completed by {@link #completeAs}. */
    void settle(Parts answer, @Nullable Failure cause) {
        settled = true;
        waiting = null;
        reply = answer;
        failure = cause;
        over = true;
        LockSupport.unpark(sleeper);
    }

    /** On the peer's thread. */
    void completeAs(Parts answer, @Nullable Failure cause) {
        var unused = cause == null ? complete(result.apply(answer)) : completeExceptionally(cause.toException());
    }

    /** Sleeps until it is over, the deadline, or an interrupt, which is kept. Returns whether it is over. */
    boolean await() {
        if (over) {
            return true;
        }
        Thread thread = Thread.currentThread();
        sleeper = thread;
        for (long left; !over && !thread.isInterrupted() && (left = deadlineNanos - System.nanoTime()) > 0; ) {
            LockSupport.parkNanos(this, left);
        }
        sleeper = null;
        return over;
    }

    /** Once it is over: its result, unless it failed. */
    T result() {
        if (failure != null) {
            throw failure.toException();
        }
        return result.apply(reply);
    }

    private void poll() {
        if (!getAsBoolean()) {
            session.outbox.pollFor(this, size, true);
        }
    }

    @Override
    public T join() {
        poll();
        return super.join();
    }

    @Override
    public T get() throws InterruptedException, ExecutionException {
        poll();
        return super.get();
    }

    @Override
    public T get(long time, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
        if (unit.toMillis(time) > 0) {
            poll();
        }
        return super.get(time, unit);
    }

    /** Each method that adds a stage calls this or {@link #toCompletableFuture} first. */
    @Override
    public <U> CompletableFuture<U> newIncompleteFuture() {
        expectStage();
        return new CompletableFuture<>();
    }

    @Override
    public CompletableFuture<T> toCompletableFuture() {
        expectStage();
        return this;
    }

    private void expectStage() {
        if (!isDone()) {
            synchronized (session) {
                hasStages = true;
            }
            session.shared.readers().rouseLeader();
        }
    }
}
