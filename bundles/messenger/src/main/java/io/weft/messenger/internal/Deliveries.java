package io.weft.messenger.internal;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;

/** One peer's messages that we have not answered. Guarded by the session's lock, which its tasks take themselves. */
final class Deliveries {
    private final Session session;
    private final Terms terms;
    private final FrameWriter writer;
    private final Session.Shared shared;
    /** The peer's window bounds its queue. */
    private final Lane inOrder;

    private final Map<Long, Delivery> unanswered = new HashMap<>();
    /** Those that left a lane which all peers share, to wait until this peer takes its answers. */
    private final ArrayDeque<Delivery> held = new ArrayDeque<>(1);

    private long bytes;

    private final class Delivery implements Runnable {
        final Frame message;
        final Lane lane;
        boolean givenUp;
        boolean returned;

        Delivery(Frame message, Lane lane) {
            this.message = message;
            this.lane = lane;
        }

        @Override
        public void run() {
            if (begin(this)) {
                shared.handlers().handle(session, message, terms.messageSize(), answer -> answer(this, answer));
                synchronized (session) {
                    returned = true;
                    dropIfUnwanted(this);
                }
            }
        }
    }

    Deliveries(Session session, Terms terms, FrameWriter writer, Session.Shared shared) {
        this.session = session;
        this.terms = terms;
        this.writer = writer;
        this.shared = shared;
        inOrder = new Lane(shared.threads(), 1, Integer.MAX_VALUE);
    }

    boolean isEmpty() {
        return unanswered.isEmpty();
    }

    /** Whether no handler or listener runs in the peer's order, or waits to. */
    boolean isQuiet() {
        return inOrder.isIdle();
    }

    /** Runs a task after the messages that have come, and before those to come. */
    void inOrder(Runnable task) {
        if (inOrder.enter(task) == Lane.Entry.PLACED) {
            inOrder.start(task);
        }
    }

    /** From within a poll. */
    void arrived(Frame message, boolean closing) {
        // The peer frees its window only as answers reach it, so those that are still here count too.
        if (!terms.admits(unanswered.size(), bytes, message.bytes.length) || writer.answers() > terms.queueMessages()) {
            throw new WeftException(ErrorCode.PROTOCOL, "the peer sent more than its queue may hold");
        }
        Handlers.Handler handler = shared.handlers().byTag.get(message.tag);
        Lane lane = handler == null || handler.lane() == null ? inOrder : handler.lane();
        var delivery = new Delivery(message, lane);
        if (unanswered.putIfAbsent(message.id, delivery) != null) {
            throw new WeftException(ErrorCode.PROTOCOL, "the peer sent two messages with one id");
        }
        bytes += message.bytes.length;
        if (closing) {
            refuse(delivery, Frame.Kind.CLOSING, "the peer is closing");
        } else if (place(delivery)) {
            shared.poller().dispatch(lane, handler != null && message.isInline() ? handler.pace() : null, delivery);
        }
    }

    private boolean place(Delivery delivery) {
        Lane.Entry entry = delivery.lane.enter(delivery);
        if (entry == Lane.Entry.REFUSED) {
            refuse(delivery, Frame.Kind.BUSY, "the handler is at its limit of " + delivery.lane);
        }
        return entry == Lane.Entry.PLACED;
    }

    /** Returns whether the handler is to run now. */
    private boolean begin(Delivery delivery) {
        synchronized (session) {
            try {
                while (isBackedUp() && delivery.lane == inOrder) {
                    session.wait();
                }
            } catch (InterruptedException stopped) {
                refuse(delivery, Frame.Kind.CLOSING, "its thread was interrupted");
                return false;
            }
            if (delivery.givenUp) {
                delivery.returned = true;
                dropIfUnwanted(delivery);
                return false;
            } else if (isBackedUp()) {
                held.add(delivery);
                return false;
            }
            return true;
        }
    }

    /** Small requests may have large replies, which would pile up for a peer that has paused. */
    private boolean isBackedUp() {
        return writer.answerBytes() > terms.queueBytes();
    }

    /** After answers have left. */
    void resume() {
        while (!held.isEmpty() && !isBackedUp()) {
            Delivery delivery = held.remove();
            if (place(delivery)) {
                delivery.lane.start(delivery);
            }
        }
    }

    /** The sender no longer waits. Its word may have crossed the answer. */
    void givenUp(long id) {
        Delivery delivery = unanswered.get(id);
        if (delivery != null) {
            delivery.givenUp = true;
            dropIfUnwanted(delivery);
        }
    }

    /** A stage that never completes would otherwise keep its place in the window for ever. */
    private void dropIfUnwanted(Delivery delivery) {
        if (delivery.givenUp && delivery.returned) {
            refuse(delivery, Frame.Kind.DROPPED, "");
        }
    }

    private void refuse(Delivery delivery, Frame.Kind kind, String reason) {
        answer(delivery, Frame.failure(kind, delivery.message.id, reason));
    }

    private void answer(Delivery delivery, Frame answer) {
        synchronized (session) {
            if (unanswered.remove(delivery.message.id, delivery)) {
                bytes -= delivery.message.bytes.length;
                if (session.isUp()) {
                    writer.add(answer);
                    session.flush();
                }
            }
        }
    }
}
