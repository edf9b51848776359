package io.weft.messenger.session;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.messenger.wire.Frame;
import io.weft.messenger.wire.FrameWriter;
import io.weft.messenger.wire.Kind;
import io.weft.messenger.wire.Terms;

/** The room that one peer's messages take here, and the credit and the news that it is owed. Guarded by the session's lock. */
final class Intake {
    /** So much credit is always worth a frame. */
    static final long LARGE_RENEWAL = 1 << 20;

    private final Terms terms;
    private final FrameWriter writer;
    private final Room.Account account;
    private int messages;
    private long bytes;

    /** The messages whose handlers have not begun. */
    private int waiting;

    /** The credit that the peer was told of and has not used. */
    private long promised = Room.FLOOR;

    // Of the messages that have left since the last renewal.
    private long owed;
    private int owedOneWays;
    private long owedOneWayBytes;

    private long lastGrant;
    private boolean hasAsked;

    /** Whether the peer waits to hear of each message, until none is left. */
    private boolean syncs;

    private boolean ended;

    /** Whether the session has ended, and no message is left. */
    private volatile boolean over;

    Intake(Terms terms, FrameWriter writer, Room room, Runnable onGrant) {
        this.terms = terms;
        this.writer = writer;
        account = room.new Account(onGrant);
    }

    int waiting() {
        return waiting;
    }

    /** It needs no lock. */
    boolean isOver() {
        return over;
    }

    /** Throws unless the peer may send such a message. */
    void check(int length) {
        if (messages >= terms.queueMessages() || bytes + length > (long) terms.queueBytes() + terms.messageSize()) {
            throw new WeftException(ErrorCode.PROTOCOL, "the peer sent more than its queue may hold");
        } else if (Frame.cost(1, length) > promised) {
            throw new WeftException(ErrorCode.PROTOCOL, "the peer sent more than its credit");
        }
    }

    /** Counts a message that was checked, and that nothing can now keep from leaving. */
    void arrived(int length) {
        promised -= Frame.cost(1, length);
        messages++;
        bytes += length;
        waiting++;
    }

    /** Returns whether the peer may now be owed a grant. */
    boolean begun(int count) {
        waiting -= count;
        boolean urgent = waiting == 0 && account.isAsking();
        if (urgent) {
            account.becameUrgent();
        }
        return urgent;
    }

    void left(int count, long length, boolean oneWay) {
        messages -= count;
        bytes -= length;
        owed += Frame.cost(count, length);
        owedOneWays += oneWay ? count : 0;
        owedOneWayBytes += oneWay ? length : 0;
        if (ended) {
            end();
        }
    }

    void asked(long returned, long leastAndMost) {
        long least = leastAndMost >>> Integer.SIZE;
        if (returned < 0 || returned > promised || least > Frame.cost(1, terms.messageSize())) {
            throw Frame.malformed("it asks for credit that no message needs, or gives back more than it had");
        }
        promised -= returned;
        hasAsked |= least > 0;
        account.ask(0, 0, false);
        account.release(returned, 0);
        account.ask(least, Integer.toUnsignedLong((int) leastAndMost), waiting == 0);
    }

    void synced() {
        syncs = true;
    }

    /** Tells the peer of its credit and of its one-way messages, where that is worth a frame. */
    void settle() {
        if (owed > 0 && isRenewalDue()) {
            // Credit that fell short doubles, so that a steady sender soon stops asking.
            long renewed = account.release(owed, hasAsked ? 2 * owed + Room.FLOOR : owed);
            promised += renewed;
            owed = 0;
            writer.add(Kind.RENEW, Window.packHandled(owedOneWays, owedOneWayBytes), renewed);
            owedOneWays = 0;
            owedOneWayBytes = 0;
            hasAsked = false;
            syncs &= messages > 0;
        }
        long credit = writer.holds(lastGrant) ? 0 : account.takeGrant();
        if (credit > 0) {
            promised += credit;
            lastGrant = writer.add(Kind.GRANT, 0, credit);
        }
    }

    private boolean isRenewalDue() {
        return syncs
                || owed >= Math.max(Room.FLOOR / 2, Math.min(promised / 4, LARGE_RENEWAL))
                || 4L * owedOneWays >= terms.queueMessages()
                || 4 * owedOneWayBytes >= terms.queueBytes()
                || account.isStrained();
    }

    /** The session has ended. Messages that wait keep their room. It can be called again. */
    void end() {
        ended = true;
        account.ask(0, 0, false);
        long unused = promised + owed + account.takeGrant();
        promised = 0;
        owed = 0;
        account.release(unused, 0);
        if (messages == 0) {
            abandon();
        }
    }

    /** Gives back the room of the messages that are left. */
    void abandon() {
        account.close();
        over = true;
    }
}
