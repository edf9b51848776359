package io.weft.link.sequence;

import io.weft.spi.DomainContext;
import io.weft.spi.Timer;
import java.util.concurrent.TimeUnit;

/** Tells a session's peer what has arrived and how much more it may send, when no frame of data goes its way. */
final class Acknowledger {
    private static final long DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final int FRAMES_PER_STATUS = 512;
    private static final int BYTES_PER_STATUS = 32 * 1024;
    private static final int PIECE_BYTES_PER_STATUS = 128 * 1024;

    private final Credit credit;
    private final Runnable sendStatus;
    private final Timer timer;
    private final Timer afterPoll;
    private long received;
    private long told;
    private int untoldBytes;
    private int untoldPieceBytes;
    private boolean due;
    private boolean closed;

    Acknowledger(DomainContext context, Credit credit, Runnable sendStatus) {
        this.credit = credit;
        this.sendStatus = sendStatus;
        timer = context.timer(this::timerFired);
        afterPoll = context.timer(this::tellOfPieces);
    }

    /** How many frames have arrived whole, with all before them. */
    long received() {
        return received;
    }

    void arrived(long frames) {
        received = frames;
    }

    /** As {@link #received}, for a caller that is telling the peer. */
    long tell() {
        told = received;
        untoldBytes = 0;
        return told;
    }

    boolean owesStatus() {
        return told != received;
    }

    void presented(int length) {
        untoldBytes += length;
        if ((credit.isLow() && credit.renew())
                || received - told >= FRAMES_PER_STATUS
                || untoldBytes >= BYTES_PER_STATUS) {
            sendStatus.run();
        } else {
            tellSoon();
        }
    }

    /** A send waits for this news. Pieces that one poll brings share a status, each of which moves a cache line. */
    void pieceArrived(int length) {
        untoldPieceBytes += length;
        if (untoldPieceBytes >= PIECE_BYTES_PER_STATUS) {
            tellOfPieces();
        } else if (!closed && !afterPoll.isScheduled()) {
            afterPoll.schedule(0);
        }
    }

    private void tellOfPieces() {
        untoldPieceBytes = 0;
        if (owesStatus()) {
            sendStatus.run();
        }
    }

    /** Most acknowledgements ride on frames that go the other way before this is due. */
    private void tellSoon() {
        if (!due && !closed) {
            due = true;
            timer.schedule(DELAY_NANOS);
        }
    }

    private void timerFired() {
        due = false;
        if ((credit.isLow() && credit.topUp()) || owesStatus()) {
            sendStatus.run();
        }
    }

    /** The inbox may have more room. */
    void renewCredit() {
        if (!credit.isLow()) {
            return;
        } else if (credit.renew()) {
            sendStatus.run();
        } else {
            tellSoon();
        }
    }

    void close() {
        closed = true;
        timer.cancel();
        afterPoll.cancel();
    }
}
