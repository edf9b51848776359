package io.weft.messenger.session;

import io.weft.api.ErrorCode;
import io.weft.api.Views;
import io.weft.api.WeftException;
import io.weft.messenger.threads.Stages;
import io.weft.messenger.wire.Frame;
import io.weft.messenger.wire.FrameReader;
import io.weft.messenger.wire.FrameWriter;
import io.weft.messenger.wire.Kind;
import io.weft.messenger.wire.Terms;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** Reads one peer's views, and gives each frame to whom it concerns. Used by the thread that polls. */
final class Inflow {
    /** What may wait to leave for each place in the window: a message, its give-up, an answer and their credit. */
    private static final int FRAMES_PER_PLACE = 8;

    final Intake intake;
    final Mailbox mailbox;
    final Deliveries deliveries;
    final Subscriptions subscriptions;

    private final ConnectedPeer session;
    private final Outbox outbox;
    private final FrameWriter writer;
    private final FrameReader frame;
    private final OneWays oneWays;
    private final long mostHeld;
    private boolean keepsViews;

    Inflow(ConnectedPeer session, Terms terms, FrameWriter writer, Stages stages) {
        this.session = session;
        this.writer = writer;
        outbox = session.outbox;
        frame = new FrameReader(terms.messageSize());
        intake = new Intake(terms, writer, session.shared.room(), session::flushSoon);
        mailbox = new Mailbox(session);
        deliveries = new Deliveries(session, terms, writer, intake, mailbox);
        subscriptions = new Subscriptions(session, writer, mailbox, stages);
        oneWays = new OneWays(session, intake, mailbox, subscriptions);
        mostHeld = FRAMES_PER_PLACE * ((long) terms.queueMessages() + Subscriptions.LIMIT);
    }

    /** Returns whether a message keeps the views. It throws nothing. */
    boolean read(Views views) {
        keepsViews = false;
        try {
            // A long piece comes alone, and is copied outside the lock.
            boolean alone = frame.awaitsPieces() && views.size() == 1;
            if (!alone || takePiece(views.bytes(0))) {
                readLocked(views, alone);
            }
        } catch (Throwable thrown) {
            session.broke(thrown);
        }
        return keepsViews;
    }

    private boolean takePiece(ByteBuffer piece) {
        if (frame.kind().isAnswer()) {
            session.progressed();
        }
        return frame.take(piece);
    }

    private void readLocked(Views views, boolean taken) {
        synchronized (session) {
            try {
                for (int i = 0; i < views.size() && session.isSound(); i++) {
                    read(views.bytes(i), views, taken);
                }
            } finally {
                mailbox.dispatch();
            }
            if (writer.framesHeld() > mostHeld) {
                throw new WeftException(ErrorCode.PROTOCOL, "the peer sends, and does not read the answers");
            }
            session.flushAndResume();
        }
    }

    private void read(ByteBuffer bytes, Views views, boolean taken) {
        if (taken || frame.awaitsPieces()) {
            if (taken || takePiece(bytes)) {
                arrived(bytes, views);
            }
            return;
        }
        while (bytes.hasRemaining()) {
            if (frame.next(bytes)) {
                arrived(bytes, views);
            }
        }
    }

    private void arrived(ByteBuffer source, Views views) {
        Kind kind = frame.kind();
        if (kind.isOneWay()) {
            keepsViews = oneWays.arrived(frame, source, views);
        } else if (kind == Kind.MESSAGE || kind == Kind.REQUEST || kind == Kind.REQUEST_IN_PARTS) {
            deliveries.arrived(kind != Kind.MESSAGE, frame.id(), frame.tag(), frame.parts(source), !session.isOpen());
        } else if (kind.isAnswer()) {
            outbox.calls.answered(kind, frame.id(), frame.parts(source));
            session.progressed();
        } else {
            control(kind, frame.id(), frame.tag(), frame.parts(source).joined());
        }
    }

    private void control(Kind kind, long id, long tag, byte[] text) {
        switch (kind) {
            case RENEW -> {
                outbox.allowance.renewed(tag);
                if (outbox.window.handled(id)) {
                    session.progressed();
                }
            }
            case GIVE_UP -> deliveries.givenUp(id);
            case ASK -> intake.asked(id, tag);
            case GRANT -> outbox.allowance.granted(tag);
            case SYNC -> {
                intake.synced();
                writer.add(Kind.SYNCED, id, 0);
            }
            case SYNCED -> outbox.synced(id);
            case SUBSCRIBE -> {
                session.shared.topics().subscribe(session, tag, new String(text, StandardCharsets.UTF_8));
                writer.add(Kind.SUBSCRIBED, 0, tag);
            }
            case SUBSCRIBED -> subscriptions.confirmed(tag);
            case UNSUBSCRIBE -> session.shared.topics().unsubscribe(session, tag);
            default -> subscriptions.evicted(tag, Frame.text(text));
        }
    }
}
