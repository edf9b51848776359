package io.weft.messenger.internal;

import io.weft.api.Failure;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A message of ours that waits for its answer. Its outcome is set under the session's lock, and read by any thread. */
final class Call {
    /** Long enough to be for ever, and short enough to compare by subtraction. */
    private static final long LONGEST_NANOS = Long.MAX_VALUE / 4;

    final Frame message;
    final Duration timeout;
    final long deadlineNanos;
    /** Completes the future with the reply or the failure; null if the sender waits in {@link #await}. */
    final @Nullable BiConsumer<byte[], @Nullable Failure> completion;

    private byte[] reply = Frame.EMPTY;
    private @Nullable Failure failure;
    private volatile boolean over;
    private volatile @Nullable Thread sleeper;

    Call(Frame message, Duration timeout, long startNanos, @Nullable BiConsumer<byte[], @Nullable Failure> completion) {
        this.message = message;
        this.timeout = timeout;
        this.completion = completion;
        deadlineNanos = startNanos + Math.min(TimeUnit.NANOSECONDS.convert(timeout), LONGEST_NANOS);
    }

    static int byDeadline(Call one, Call other) {
        int order = Long.signum(one.deadlineNanos - other.deadlineNanos);
        return order != 0 ? order : Long.compare(one.message.id, other.message.id);
    }

    boolean isOver() {
        return over;
    }

    /** The first outcome stands. */
    void settle(byte[] reply, @Nullable Failure failure) {
        if (!over) {
            this.reply = reply;
            this.failure = failure;
            over = true;
            LockSupport.unpark(sleeper);
        }
    }

    /** Sleeps until it is over, the deadline, or an interrupt, which is kept. */
    void await() {
        Thread thread = Thread.currentThread();
        sleeper = thread;
        for (long left; !over && !thread.isInterrupted() && (left = deadlineNanos - System.nanoTime()) > 0; ) {
            LockSupport.parkNanos(this, left);
        }
        sleeper = null;
    }

    /** Once it is over: the reply, unless it failed. */
    byte[] reply() {
        if (failure != null) {
            throw failure.toException();
        }
        return reply;
    }
}
