package io.weft.link;

import io.weft.spi.Timer;
import java.util.concurrent.TimeUnit;

/** Tells a session's peer what has arrived and how much more it may send, when no frame of data goes its way. */
final class Acknowledger {
    private static final long DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Session session;
    private final Timer timer;
    private boolean due;

    Acknowledger(Session session) {
        this.session = session;
        timer = session.context.timer(this::timerFired);
    }

    void tellNow() {
        Path path = session.outgoing.path;
        if (path != null && !path.isCongested()) {
            path.sendStatus();
        } else {
            session.incoming.tell();
            session.sendControlStatus(false);
        }
    }

    /** Most acknowledgements ride on frames that go the other way before this is due. */
    void tellSoon() {
        if (!due) {
            due = true;
            timer.schedule(DELAY_NANOS);
        }
    }

    private void timerFired() {
        due = false;
        if ((session.credit.isLow() && session.credit.topUp()) || session.incoming.owesStatus()) {
            tellNow();
        }
    }

    /** The inbox may have more room. */
    void renewCredit() {
        if (!session.credit.isLow()) {
            return;
        } else if (session.credit.renew()) {
            tellNow();
        } else {
            tellSoon();
        }
    }

    void close() {
        // So that nothing schedules it again.
        due = true;
        timer.cancel();
    }
}
