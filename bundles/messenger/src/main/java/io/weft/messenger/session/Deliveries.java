package io.weft.messenger.session;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.messenger.session.Handler.Refusal;
import io.weft.messenger.threads.Lane;
import io.weft.messenger.threads.Pace;
import io.weft.messenger.threads.Task;
import io.weft.messenger.wire.Frame;
import io.weft.messenger.wire.FrameWriter;
import io.weft.messenger.wire.Kind;
import io.weft.messenger.wire.Parts;
import io.weft.messenger.wire.Piece;
import io.weft.messenger.wire.Terms;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletionStage;
import org.jspecify.annotations.Nullable;

/** One peer's messages that we have not answered. Guarded by the session's lock, which its tasks take themselves. */
final class Deliveries {
    private static final Refusal DROPPED = new Refusal(Kind.DROPPED, "");

    private final ConnectedPeer session;
    private final Shared shared;
    private final Terms terms;
    private final FrameWriter writer;
    private final Intake intake;
    private final Mailbox mailbox;

    /** Those that left a lane which all peers share, to wait until this peer takes its answers. */
    private final Task.Queue held = new Task.Queue();

    // The unanswered ones, by id.
    private @Nullable Delivery oldest;
    private @Nullable Delivery newest;

    /** Where the search for the next one that is given up starts, since those mostly come in order. */
    private @Nullable Delivery lastGivenUp;

    private long lastId;

    /** The messages whose senders have not given up. */
    private int wanted;

    private boolean waitsForWriter;

    /** A reply as its frame takes it. A long one has been copied. */
    private record Reply(
            Kind kind, ByteBuffer bytes, @Nullable Piece body) {
        static final Reply EMPTY = new Reply(Kind.REPLY, Frame.NO_BYTES, null);
    }

    private final class Delivery extends Mailbox.Item {
        final long id;
        final long tag;
        final boolean wantsReply;
        final int length;
        Parts request;

        @Nullable
        Delivery older;

        @Nullable
        Delivery newer;

        /** A {@link Reply} or a {@link Refusal}; null if it comes later. */
        @Nullable
        Object outcome;

        boolean begun;
        boolean givenUp;
        boolean returned;
        boolean answered;

        Delivery(long id, long tag, boolean wantsReply, Parts request) {
            this.id = id;
            this.tag = tag;
            this.wantsReply = wantsReply;
            this.request = request;
            length = request.length();
        }

        @Override
        @Nullable
        Pace pace() {
            Handler handler = shared.handlers().of(tag);
            return handler == null ? null : handler.pace;
        }

        @Override
        boolean begin() {
            return awaitWriter(this) && enterHandler(this);
        }

        @Override
        void run(Stretch stretch) {
            Handler handler = shared.handlers().of(tag);
            if (handler == null) {
                outcome = new Refusal(Kind.NO_HANDLER, "no handler for tag " + tag);
                return;
            }
            Parts given = request;
            request = Parts.EMPTY;
            Object result = handler.respond(session, given);
            if (result instanceof CompletionStage<?> later) {
                answerLater(handler, later);
                return;
            }
            if (wantsReply && result instanceof Parts reply && !Frame.isInline(reply.length())) {
                // The copy is not the handler's time.
                stretch.end();
            }
            outcome = prepare(handler, result);
        }

        /** Makes a {@link Reply} of a handler's outcome, unless that is a refusal. */
        private Object prepare(Handler handler, Object result) {
            if (!(result instanceof Parts reply)) {
                return result;
            } else if (!wantsReply) {
                return Reply.EMPTY;
            }
            try {
                int size = reply.length();
                if (size > terms.messageSize()) {
                    throw new WeftException(
                            ErrorCode.LIMIT,
                            "a reply of " + size + " bytes is over the limit of " + terms.messageSize());
                }
                return new Reply(
                        reply.isCut() ? Kind.REPLY_IN_PARTS : Kind.REPLY,
                        reply.inline(),
                        Frame.isInline(size) ? null : session.outbox.bodyOf(reply));
            } catch (Throwable thrown) {
                return handler.failure(thrown);
            }
        }

        private void answerLater(Handler handler, CompletionStage<?> later) {
            try {
                var unused = later.whenComplete((reply, thrown) -> {
                    try {
                        Object result =
                                thrown != null ? handler.failure(thrown) : prepare(handler, handler.outcomeOf(reply));
                        synchronized (session) {
                            answer(this, result);
                            session.flushAndResume();
                        }
                    } catch (Throwable fault) {
                        session.broke(fault);
                    }
                });
            } catch (Throwable thrown) {
                outcome = handler.failure(thrown);
            }
        }

        @Override
        boolean finish() {
            returned = true;
            shared.linger().progressed();
            if (outcome != null) {
                answer(this, outcome);
            } else {
                dropIfUnwanted(this);
            }
            return true;
        }
    }

    /** A delivery in a lane that all peers share. */
    private final class SideBySide extends Task {
        final Delivery delivery;
        final Pace pace;

        SideBySide(Delivery delivery, Lane lane, Pace pace) {
            super(lane);
            this.delivery = delivery;
            this.pace = pace;
        }

        @Override
        protected Pace pace() {
            return pace;
        }

        @Override
        public void perform() {
            try {
                if (begin()) {
                    Stretch stretch = new Stretch();
                    stretch.begin();
                    var unused = stretch.admits(pace);
                    delivery.run(stretch);
                    synchronized (session) {
                        var unusedToo = delivery.finish();
                        session.flushAndResume();
                    }
                    stretch.end();
                }
            } catch (Throwable fault) {
                session.broke(fault);
                synchronized (session) {
                    delivery.returned = true;
                    dropIfUnwanted(delivery);
                }
            }
        }

        private boolean begin() {
            synchronized (session) {
                if (isBackedUp() && !delivery.givenUp) {
                    held.add(this);
                    return false;
                }
                boolean runs = enterHandler(delivery);
                if (!runs) {
                    session.flushAndResume();
                }
                return runs;
            }
        }
    }

    Deliveries(ConnectedPeer session, Terms terms, FrameWriter writer, Intake intake, Mailbox mailbox) {
        this.session = session;
        this.terms = terms;
        this.writer = writer;
        this.intake = intake;
        this.mailbox = mailbox;
        shared = session.shared;
    }

    /** How many messages have senders who wait for their answers. */
    int wanted() {
        return wanted;
    }

    /** From within a poll. */
    void arrived(boolean wantsReply, long id, long tag, Parts request, boolean closing) {
        intake.check(request.length());
        if (id <= lastId) {
            throw new WeftException(ErrorCode.PROTOCOL, "the peer sent a message whose id is not new");
        }
        Handler handler = shared.handlers().of(tag);
        var delivery = new Delivery(id, tag, wantsReply, request);
        SideBySide task =
                handler == null || handler.lane == null ? null : new SideBySide(delivery, handler.lane, handler.pace);
        lastId = id;
        intake.arrived(delivery.length);
        link(delivery);
        if (closing) {
            delivery.returned = true;
            answer(delivery, new Refusal(Kind.CLOSING, "the peer is closing"));
        } else if (task == null) {
            mailbox.add(delivery);
        } else if (place(task)) {
            shared.readers().dispatch(task);
        }
    }

    private void link(Delivery delivery) {
        wanted++;
        delivery.older = newest;
        if (newest == null) {
            oldest = delivery;
        } else {
            newest.newer = delivery;
        }
        newest = delivery;
    }

    private void unlink(Delivery delivery) {
        wanted -= delivery.givenUp ? 0 : 1;
        if (delivery.older == null) {
            oldest = delivery.newer;
        } else {
            delivery.older.newer = delivery.newer;
        }
        if (delivery.newer == null) {
            newest = delivery.older;
        } else {
            delivery.newer.older = delivery.older;
        }
        if (lastGivenUp == delivery) {
            lastGivenUp = delivery.older;
        }
        delivery.older = null;
        delivery.newer = null;
    }

    private boolean place(SideBySide task) {
        Lane.Entry entry = task.lane.enter(task);
        if (entry == Lane.Entry.REFUSED) {
            task.delivery.returned = true;
            answer(task.delivery, new Refusal(Kind.BUSY, "the handler is at its limit of " + task.lane));
        }
        return entry == Lane.Entry.PLACED;
    }

    /** Small requests may have large replies, which would pile up for peers that have paused. */
    private boolean isBackedUp() {
        return (writer.answerBytes() > terms.queueBytes() || Backlog.exceedsShare(writer.answerBytes()))
                && session.isUp();
    }

    /** Returns false if the thread was interrupted, and the message refused. */
    private boolean awaitWriter(Delivery delivery) {
        try {
            if (isBackedUp()) {
                session.flush();
            }
            while (isBackedUp()) {
                waitsForWriter = true;
                session.wait();
            }
            return true;
        } catch (InterruptedException stopped) {
            delivery.returned = true;
            answer(delivery, new Refusal(Kind.CLOSING, "its thread was interrupted"));
            return false;
        }
    }

    /** Returns whether the handler is to run. */
    private boolean enterHandler(Delivery delivery) {
        if (delivery.givenUp || shared.threads().isStopped()) {
            delivery.returned = true;
            dropIfUnwanted(delivery);
            return false;
        }
        delivery.begun = true;
        if (intake.begun(1)) {
            session.flush();
        }
        return true;
    }

    /** After answers have left. */
    void resume() {
        if (waitsForWriter && !isBackedUp()) {
            waitsForWriter = false;
            session.notifyAll();
        }
        while (held.size() > 0 && !isBackedUp() && held.poll() instanceof SideBySide task) {
            if (place(task)) {
                shared.threads().start(task);
            }
        }
    }

    /** The sender no longer waits. Its word may have crossed the answer. */
    void givenUp(long id) {
        Delivery delivery = lastGivenUp != null && lastGivenUp.id <= id ? lastGivenUp : oldest;
        while (delivery != null && delivery.id < id) {
            delivery = delivery.newer;
        }
        if (delivery != null && delivery.id == id && !delivery.givenUp) {
            lastGivenUp = delivery;
            delivery.givenUp = true;
            wanted--;
            dropIfUnwanted(delivery);
        }
    }

    /** A stage that never completes would otherwise keep its place in the window for ever. */
    private void dropIfUnwanted(Delivery delivery) {
        if (delivery.returned && (delivery.givenUp || !session.isUp())) {
            answer(delivery, DROPPED);
        }
    }

    /** The first answer stands. The caller flushes. */
    private void answer(Delivery delivery, Object outcome) {
        boolean sends = !delivery.answered && session.isUp();
        if (!delivery.answered) {
            delivery.answered = true;
            unlink(delivery);
            if (delivery.begun) {
                session.progressed();
            } else {
                var unused = intake.begun(1);
            }
            intake.left(1, delivery.length, false);
        }
        if (outcome instanceof Reply reply && !sends) {
            shared.pieces().release(reply.body);
        } else if (outcome instanceof Reply reply) {
            if (reply.body != null) {
                // The credit goes first, or the caller would find none for its next message.
                intake.settle();
            }
            writer.add(reply.kind, delivery.id, 0, reply.bytes, reply.body);
        } else if (sends && outcome instanceof Refusal refusal) {
            writer.add(refusal.kind(), delivery.id, 0, Frame.reason(refusal.reason()), null);
        }
    }

    /** The session has ended. Messages that wait are still handled. It can be called again. */
    void end() {
        resume();
        for (Delivery delivery = oldest; delivery != null; ) {
            Delivery newer = delivery.newer;
            dropIfUnwanted(delivery);
            delivery = newer;
        }
    }
}
