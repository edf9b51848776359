package io.weft.messenger.session;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.messenger.threads.Stages;
import io.weft.messenger.wire.Frame;
import io.weft.messenger.wire.FrameWriter;
import io.weft.messenger.wire.Kind;
import io.weft.messenger.wire.Parts;
import io.weft.messenger.wire.Piece;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Our unanswered messages to one peer, and their deadlines. One that is given up keeps its place in the window until the
 * peer, which is told, has let go of it too. Guarded by the session's lock.
 */
final class Calls {
    /** A look at the deadlines visits each call, so with many the looks are this far apart for each. */
    private static final long NANOS_PER_LOOK = 200;

    private final ConnectedPeer session;
    private final Window window;
    private final FrameWriter writer;
    private final Allowance allowance;
    private final Stages stages;

    // Most are answered in order, so they just queue. One that an answer passes over moves to the map, once.
    private @Nullable Call<?> first;
    private @Nullable Call<?> last;
    private final Map<Long, Call<?>> passedOver = new LinkedHashMap<>();

    /** The futures share a timer, since setting one for each would wake its thread each time. */
    private @Nullable Future<?> timer;

    private long timerNanos;
    private long lastId;

    /** The unanswered ones that were not given up. */
    private int awaited;

    Calls(ConnectedPeer session, Window window, FrameWriter writer, Allowance allowance, Stages stages) {
        this.session = session;
        this.window = window;
        this.writer = writer;
        this.allowance = allowance;
        this.stages = stages;
    }

    int awaited() {
        return awaited;
    }

    void send(Call<?> call, ByteBuffer bytes, @Nullable Piece body) {
        long id = ++lastId;
        call.sentAs(id, allowance.send(call.kind, id, call.tag, bytes, body));
        if (last == null) {
            first = call;
        } else {
            last.precede(call);
        }
        last = call;
        window.add(id, call.size);
        awaited++;
        if (!call.blocks && (timer == null || call.deadlineNanos - timerNanos < 0)) {
            setTimer(call.deadlineNanos);
        }
    }

    private void setTimer(long nanos) {
        cancelTimer();
        timerNanos = nanos;
        timer = session.shared.threads().after(Duration.ofNanos(nanos - System.nanoTime()), session::expire);
    }

    private void cancelTimer() {
        if (timer != null) {
            timer.cancel(false);
            timer = null;
        }
    }

    private void dropFirst(Call<?> head) {
        first = head.next();
        last = first == null ? null : last;
        head.precede(null);
    }

    private void passOverUpTo(long id) {
        for (Call<?> head; (head = first) != null && head.id() <= id; dropFirst(head)) {
            passedOver.put(head.id(), head);
        }
    }

    /** Gives up those whose time has run out. */
    void expire() {
        cancelTimer();
        passOverUpTo(lastId);
        long now = System.nanoTime();
        long soonest = Long.MAX_VALUE;
        for (Call<?> call : List.copyOf(passedOver.values())) {
            if (call.blocks || call.isSettled()) {
                continue;
            }
            if (call.deadlineNanos - now <= 0) {
                giveUp(call);
            } else {
                soonest = Math.min(soonest, call.deadlineNanos - now);
            }
        }
        if (soonest != Long.MAX_VALUE) {
            setTimer(now + Math.max(soonest, NANOS_PER_LOOK * passedOver.size()));
        }
    }

    void giveUp(Call<?> call) {
        if (call.isSettled()) {
            return;
        }
        var late = new Failure(
                ErrorCode.TIMED_OUT,
                session + " did not answer tag " + call.tag + " within " + call.timeout.toMillis() + " ms");
        if (allowance.withdraw(call.waiting())) {
            passOverUpTo(call.id());
            finish(call, Parts.EMPTY, late);
        } else {
            writer.add(Kind.GIVE_UP, call.id(), 0);
            settle(call, Parts.EMPTY, late, false);
        }
    }

    void answered(Kind kind, long id, Parts answer) {
        Call<?> call = first;
        if (call == null || call.id() != id) {
            passOverUpTo(id);
            call = passedOver.get(id);
        }
        Allowance.Waiting frame = call == null ? null : call.waiting();
        if (call == null || (frame != null && !frame.hasLeft())) {
            throw new WeftException(ErrorCode.PROTOCOL, "the peer answered a message that was not sent");
        }
        finish(
                call,
                answer,
                kind.failure == null ? null : new Failure(kind.failure, session + ": " + Frame.text(answer.joined())));
    }

    /** If it runs out of memory, it can be called again. */
    void failAll(Failure failure) {
        cancelTimer();
        while (!passedOver.isEmpty()) {
            finish(passedOver.values().iterator().next(), Parts.EMPTY, failure);
        }
        while (first != null) {
            finish(first, Parts.EMPTY, failure);
        }
    }

    /** A call leaves only once it has its outcome, so one that a fault interrupts is still failed with its session. */
    private void finish(Call<?> call, Parts reply, @Nullable Failure failure) {
        settle(call, reply, failure, true);
        if (call == first) {
            dropFirst(call);
        } else {
            passedOver.remove(call.id());
        }
        window.remove(call.id(), call.size);
    }

    private void settle(Call<?> call, Parts reply, @Nullable Failure failure, boolean leavesWindow) {
        if (call.isSettled()) {
            return;
        } else if (failure == null && stages.isIdle() && call.completeAlone(reply)) {
            awaited--;
            return;
        } else if (!call.blocks) {
            stages.execute(new Runnable() {
                private boolean counted = leavesWindow;

                @Override
                public void run() {
                    if (counted) {
                        counted = false;
                        completed(call.size);
                    }
                    call.completeAs(reply, failure);
                    session.shared.linger().progressed();
                }
            });
            window.completing(leavesWindow ? 1 : 0, call.size);
        }
        awaited--;
        call.settle(reply, failure);
    }

    private void completed(int size) {
        synchronized (session) {
            window.completing(-1, size);
            session.outbox.roomChanged();
        }
    }
}
