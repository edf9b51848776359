package io.weft.messenger.internal;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Our unanswered messages to one peer. One that is given up keeps its place in the window until the peer, which is told,
 * has let go of it too. Guarded by the session's lock.
 */
final class Calls {
    private final Session session;
    private final Terms terms;
    private final FrameWriter writer;
    private final Session.Shared shared;
    private final Executor stages;
    private final Map<Long, Call> unanswered = new LinkedHashMap<>();
    /** Those with futures. They share a timer, since setting one for each would wake its thread each time. */
    private final TreeSet<Call> byDeadline = new TreeSet<>(Call::byDeadline);

    private @Nullable Future<?> timer;
    private long timerNanos;
    private long lastId;
    private long unansweredBytes;
    /** Answered, and waiting for the futures' thread. They count, so that a blocked stage holds up their sender. */
    private int completing;

    private long completingBytes;

    Calls(Session session, Terms terms, FrameWriter writer, Session.Shared shared, Executor stages) {
        this.session = session;
        this.terms = terms;
        this.writer = writer;
        this.shared = shared;
        this.stages = stages;
    }

    long nextId() {
        return ++lastId;
    }

    boolean isEmpty() {
        return unanswered.isEmpty();
    }

    /** A caller that blocks adds nothing to the futures' thread, and may be the very stage that holds it up. */
    boolean hasRoom(int size, boolean blocks) {
        return blocks
                ? terms.admits(unanswered.size(), unansweredBytes, size)
                : terms.admits(unanswered.size() + completing, unansweredBytes + completingBytes, size);
    }

    Failure full() {
        return new Failure(
                ErrorCode.LIMIT,
                "the queue to %s is full, with %d unanswered messages of %d bytes"
                        .formatted(session, unanswered.size() + completing, unansweredBytes + completingBytes));
    }

    void add(Call call) {
        unanswered.put(call.message.id, call);
        unansweredBytes += call.message.bytes.length;
        shared.poller().expect(1);
        writer.add(call.message);
        if (call.completion != null) {
            byDeadline.add(call);
            if (timer == null || call.deadlineNanos - timerNanos < 0) {
                setTimer(call.deadlineNanos);
            }
        }
    }

    private void setTimer(long nanos) {
        cancelTimer();
        timerNanos = nanos;
        timer = shared.threads().after(Duration.ofNanos(nanos - System.nanoTime()), session::expire);
    }

    private void cancelTimer() {
        if (timer != null) {
            timer.cancel(false);
            timer = null;
        }
    }

    /** Gives up those whose time has run out. */
    void expire() {
        cancelTimer();
        long now = System.nanoTime();
        while (!byDeadline.isEmpty() && byDeadline.first().deadlineNanos - now <= 0) {
            giveUp(byDeadline.first());
        }
        if (!byDeadline.isEmpty()) {
            setTimer(byDeadline.first().deadlineNanos);
        }
    }

    void giveUp(Call call) {
        if (call.isOver()) {
            return;
        }
        var late = new Failure(
                ErrorCode.TIMED_OUT,
                "%s did not answer tag %d within %d ms".formatted(session, call.message.tag, call.timeout.toMillis()));
        boolean unsent = writer.withdraw(call.message);
        if (unsent) {
            unanswered.remove(call.message.id);
        } else {
            writer.add(new Frame(Frame.Kind.GIVE_UP, call.message.id, 0, Frame.EMPTY));
        }
        settle(call, Frame.EMPTY, late, unsent);
    }

    void answered(Frame answer) {
        Call call = unanswered.remove(answer.id);
        if (call == null) {
            throw new WeftException(ErrorCode.PROTOCOL, "the peer answered a message that was not sent");
        }
        ErrorCode code = answer.kind.failure;
        Failure failure = code == null ? null : new Failure(code, session + ": " + Frame.text(answer.bytes));
        settle(call, answer.bytes, failure, true);
    }

    void failAll(Failure failure) {
        cancelTimer();
        unanswered.values().forEach(call -> settle(call, Frame.EMPTY, failure, true));
        unanswered.clear();
    }

    private void settle(Call call, byte[] reply, @Nullable Failure failure, boolean leavesWindow) {
        var completion = call.isOver() ? null : call.completion;
        int size = call.message.bytes.length;
        if (leavesWindow) {
            shared.poller().expect(-1);
            unansweredBytes -= size;
            session.notifyAll();
        }
        call.settle(reply, failure);
        if (completion == null) {
            return;
        }
        byDeadline.remove(call);
        if (leavesWindow) {
            completing++;
            completingBytes += size;
        }
        stages.execute(() -> {
            if (leavesWindow) {
                completed(size);
            }
            completion.accept(reply, failure);
        });
    }

    private void completed(int size) {
        synchronized (session) {
            completing--;
            completingBytes -= size;
            session.notifyAll();
        }
    }
}
