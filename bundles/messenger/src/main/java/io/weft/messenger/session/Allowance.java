package io.weft.messenger.session;

import io.weft.messenger.wire.Frame;
import io.weft.messenger.wire.FrameWriter;
import io.weft.messenger.wire.Kind;
import io.weft.messenger.wire.Piece;
import io.weft.messenger.wire.Pieces;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Lets our messages through to the writer, in order, as the peer's {@link Room} gives credit. Answers need none, so they
 * pass the messages that wait here. Guarded by the session's lock.
 */
final class Allowance {
    /** More than any peer grants, and far from overflow. */
    private static final long ENDLESS = Long.MAX_VALUE / 4;

    /** A frame that waits, with bytes of its own. It is compared by identity. */
    static final class Waiting {
        private final Kind kind;
        private final long id;
        private final long tag;
        private final ByteBuffer bytes;
        private final int length;
        private final @Nullable Piece body;
        private boolean left;

        private Waiting(Kind kind, long id, long tag, ByteBuffer source, @Nullable Piece body) {
            this.kind = kind;
            this.id = id;
            this.tag = tag;
            this.body = body;
            length = Frame.length(source, body);
            bytes = body != null
                    ? Frame.NO_BYTES
                    : ByteBuffer.allocate(length).put(0, source, source.position(), length);
        }

        boolean hasLeft() {
            return left;
        }
    }

    private final FrameWriter writer;
    private final Pieces pieces;
    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>(1);
    private long waitingCost;
    private long departures;
    private long credit = Room.FLOOR;

    /** Credit that came for messages which may have gone or been withdrawn since. */
    private long surplus;

    /** The least that the peer was asked for; 0 once it has answered. */
    private long asked;

    private long lastAsk;

    Allowance(FrameWriter writer, Pieces pieces) {
        this.writer = writer;
        this.pieces = pieces;
    }

    boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    /** It grows as frames stop waiting. */
    long departures() {
        return departures;
    }

    /** Sends a frame, as {@link FrameWriter#add} takes it. Returns null if it is on its way. */
    @Nullable
    Waiting send(Kind kind, long id, long tag, ByteBuffer bytes, @Nullable Piece body) {
        int length = Frame.length(bytes, body);
        if (waiting.isEmpty() && spend(kind.cost(length))) {
            writer.add(kind, id, tag, bytes, body);
            return null;
        }
        Waiting frame = new Waiting(kind, id, tag, bytes, body);
        waiting.add(frame);
        waitingCost += kind.cost(length);
        return frame;
    }

    private boolean spend(long cost) {
        if (cost > credit) {
            return false;
        }
        credit -= cost;
        surplus = Math.max(0, surplus - cost);
        return true;
    }

    /** Takes a message back; false if it is on its way. */
    boolean withdraw(@Nullable Waiting message) {
        if (message == null || message.left) {
            return false;
        }
        waiting.remove(message);
        depart(message);
        pieces.release(message.body);
        return true;
    }

    private void depart(Waiting frame) {
        frame.left = true;
        departures++;
        waitingCost -= frame.kind.cost(frame.length);
    }

    void renewed(long bytes) {
        if (bytes < 0 || bytes > ENDLESS) {
            throw Frame.malformed("its credit is " + bytes);
        }
        credit = Math.min(ENDLESS, credit + bytes);
    }

    void granted(long bytes) {
        renewed(bytes);
        surplus = Math.min(ENDLESS, surplus + bytes);
        asked = 0;
    }

    /** Passes on what has credit, and asks for the rest. */
    void pass() {
        if (waiting.isEmpty() && (asked | surplus) == 0) {
            return;
        }
        Waiting next;
        while ((next = waiting.peek()) != null && spend(next.kind.cost(next.length))) {
            depart(waiting.remove());
            writer.add(next.kind, next.id, next.tag, next.bytes, next.body);
        }
        long needed = next == null ? 0 : next.kind.cost(next.length);
        // A sender that waits keeps no credit, or many could each hold a part of what one needs.
        long returned = needed > 0 ? credit : Math.min(credit, surplus);
        if (!writer.holds(lastAsk) && (needed < asked || (asked == 0 && needed + returned > 0))) {
            lastAsk = writer.add(Kind.ASK, returned, needed << Integer.SIZE | Math.min(waitingCost, Integer.MAX_VALUE));
            credit -= returned;
            surplus = 0;
            asked = needed;
        }
    }

    void clear() {
        while (withdraw(waiting.peek())) {
            // Each gives back its pieces.
        }
    }
}
