package io.weft.remote.stream;

import io.weft.messenger.Peer;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The sending end of a stream. It calls the application's code only on threads of the streams' own. Thread-safe. */
abstract class Source {
    private static final Logger LOG = LoggerFactory.getLogger(Source.class);
    /** How long after the end a step may stay in the application's code, before that is released from beside it. */
    private static final int GRACE_SECONDS = 1;

    final long id;
    final Scope scope;
    final Replies replies;
    /** Completes with the peer that has the other end. */
    final CompletableFuture<Peer> claimed = new CompletableFuture<>();

    private final Streams streams;
    private final Serial steps;
    private final Semaphore credit = new Semaphore(0);
    private final AtomicBoolean over = new AtomicBoolean();
    private final CompletableFuture<Boolean> stepsEnded = new CompletableFuture<>();
    private volatile boolean started;

    Source(Streams streams, Scope scope, Replies replies) {
        this.streams = streams;
        this.scope = scope;
        this.replies = replies;
        id = streams.newId();
        steps = new Serial(streams.threads, this::stepOrEnd);
    }

    /** Acts on new credit or demand. It may block, and never runs twice at a time. */
    abstract void step() throws Exception;

    /** Lets go of the application's stream, once. That is beside a step only if the step is stuck. */
    abstract void release() throws Exception;

    /** The peer asks for more items. */
    void demand(int more) {}

    private void stepOrEnd() {
        try {
            if (started && !isOver()) {
                step();
            }
        } catch (Throwable fault) {
            fail(fault);
        }
        if (isOver()) {
            stepsEnded.complete(true);
        }
    }

    private void releaseOrLog() {
        try {
            release();
        } catch (Exception fault) {
            LOG.warn("a stream that a remote service returned cannot be closed", fault);
        }
    }

    final void grant(int more) {
        credit.release(Math.max(0, Math.min(more, Frame.WIDE_WINDOW - credit.availablePermits())));
        started = true;
        steps.signal();
    }

    final void signal() {
        steps.signal();
    }

    final boolean hasCreditFor(int bytes) {
        return credit.availablePermits() >= Frame.cost(bytes);
    }

    final boolean isOver() {
        return over.get();
    }

    /** Waits for credit and room for as long as the stream lasts. */
    final void send(ByteBuffer frame) {
        if (!isOver()) {
            credit.acquireUninterruptibly(Frame.cost(frame.remaining() - Frame.HEADER));
            if (!streams.put(claimed.join(), frame, this::isOver)) {
                end(null);
            }
        }
    }

    /** Ends it, once, with a last message if there is one. It does not block. */
    final void end(@Nullable ByteBuffer last) {
        if (over.compareAndSet(false, true)) {
            streams.forget(this);
            claimed.cancel(false);
            credit.release(Frame.WINDOW);
            if (last != null && !claimed.isCancelled()) {
                streams.post(claimed.join(), last);
            }
            var unused = stepsEnded
                    .completeOnTimeout(false, GRACE_SECONDS, TimeUnit.SECONDS)
                    .thenRunAsync(this::releaseOrLog, streams.threads);
            steps.signal();
        }
    }

    final void abort(String why) {
        end(Frame.abort(id, why));
    }

    final void fail(Throwable fault) {
        end(Frame.of(Frame.THREW, id, replies.threw(fault)));
    }

    final boolean belongsTo(Peer peer) {
        return claimed.isDone() && !claimed.isCancelled() && claimed.join().equals(peer);
    }
}
