package io.weft.link.sequence;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.spi.Header;
import io.weft.spi.Inbound;
import io.weft.spi.Inbox;
import io.weft.spi.support.Exchange;
import io.weft.spi.support.HeaderCodec;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One direction of a session at its receiver: it presents each frame once and in order, whichever paths bring it. */
final class Incoming {

    /** A long frame, whose match outlives the path that it began on. */
    private static final class LongFrame {
        @Nullable
        Inbound target;

        int length;
        int assigned;
        int unfinished;
    }

    private final class Piece extends Inbound {
        long sequence;
        boolean done;

        @Nullable
        LongFrame frame;

        @Nullable
        Path lentTo;

        @Override
        public void complete() {
            pieceArrived(this);
        }
    }

    /** Takes the bytes of a frame that is not wanted. */
    private final Inbound nowhere = new Inbound() {
        @Override
        public void complete() {
            failure = null;
        }
    };

    private final Acknowledger acknowledger;
    private final Inbox inbox;
    private final Exchange exchange;
    private final Credit credit;
    private final Header header = new Header();
    /** From the oldest unfinished piece on. */
    private final ArrayDeque<Piece> pieces = new ArrayDeque<>(1);

    private final ArrayDeque<Piece> freePieces = new ArrayDeque<>(1);
    private final ArrayDeque<LongFrame> freeFrames = new ArrayDeque<>(1);
    /** The frame whose pieces come next. */
    private @Nullable LongFrame open;

    /** The path of the newest epoch. What others bring is sent again on this one. */
    private @Nullable Path path;

    private long epoch;
    /** The number of that path's next frame. */
    private long expected;
    /** The number of the first frame that has never been presented. */
    private long fresh;
    /** The number of the oldest unfinished piece, if there is one. */
    private long unfinished = Long.MAX_VALUE;

    private long duplicates;

    Incoming(Inbox inbox, Exchange exchange, Credit credit, Acknowledger acknowledger) {
        this.acknowledger = acknowledger;
        this.inbox = inbox;
        this.exchange = exchange;
        this.credit = credit;
    }

    long duplicates() {
        return duplicates;
    }

    boolean countsAccesses() {
        return inbox.countsAccesses();
    }

    /** Rises as bytes arrive on the path that the peer sends on. */
    long intake() {
        return path == null ? 0 : path.intake();
    }

    private void countFresh() {
        acknowledger.arrived(Math.min(++fresh, unfinished));
    }

    void start(Path from, long word, long sequence) {
        int lead = Wire.lead(word, epoch);
        if (lead > 0) {
            Protocol.require(sequence >= 0 && sequence <= acknowledger.received(), "it starts past what has arrived");
            epoch += lead;
            path = from;
            expected = sequence;
        }
    }

    /** Counts a numbered frame, and returns whether it is one that has never been presented. */
    private boolean isFresh(Path from, long word) {
        if (from != path) {
            return false;
        }
        Protocol.require(Wire.lead(word, expected) == 0, "a frame is out of sequence");
        if (expected++ < fresh) {
            duplicates++;
            return false;
        }
        return true;
    }

    void message(Path from, long word, long tag, ByteBuffer source, int offset, int length) {
        if (isFresh(from, word)) {
            Protocol.require(open == null && length <= Wire.EAGER_LIMIT, "a message is out of place or too long");
            header.kind = Header.MESSAGE;
            header.flags = (word & Wire.TAGGED) != 0 ? Header.TAGGED : 0;
            header.tag = tag;
            header.length = length;
            credit.use(Inbox.MESSAGE_OVERHEAD + length);
            requireTaken(inbox.deliver(header, source, offset));
            countFresh();
            acknowledger.presented(length);
        }
    }

    void frame(Path from, long word, ByteBuffer source, int offset, int length) {
        if (!isFresh(from, word)) {
            return;
        }
        int size = HeaderCodec.read(source, offset, length, header);
        boolean inline = header.length <= Wire.EAGER_LIMIT;
        Protocol.require(
                open == null && length - size == (inline ? header.length : 0) && header.kind != Exchange.WRITTEN,
                "a frame is malformed");
        credit.use(Wire.charge(header, header.kind == Exchange.ANNOUNCE));
        // Counted first, so that a reply sent from within acknowledges its request.
        countFresh();
        if (inline) {
            requireTaken(exchange.deliver(header, source, offset + size));
        } else {
            LongFrame frame = freeFrames.isEmpty() ? new LongFrame() : freeFrames.removeLast();
            frame.length = header.length;
            frame.assigned = 0;
            frame.target = Wire.mayGoUnannounced(header) ? inbox.begin(header) : exchange.begin(header);
            requireTaken(frame.target != null);
            open = frame;
        }
        acknowledger.presented(length);
    }

    private static void requireTaken(boolean taken) {
        if (!taken) {
            throw new WeftException(ErrorCode.LIMIT, "the layer above link did not take a frame that had credit");
        }
    }

    /** Says where a piece goes. */
    Inbound piece(Path from, long word, int length) {
        long sequence = expected;
        if (!isFresh(from, word)) {
            return from == path ? again(from, sequence, length) : nowhere;
        }
        LongFrame frame = open;
        if (frame == null
                || length == 0
                || length > frame.length - frame.assigned
                || pieces.size() > Wire.PIECES_UNDER_WAY) {
            throw Protocol.violation("a piece is out of place");
        }
        Piece piece = freePieces.isEmpty() ? new Piece() : freePieces.removeLast();
        piece.sequence = fresh++;
        piece.frame = frame;
        piece.done = false;
        piece.lentTo = from;
        piece.bytes.window(Objects.requireNonNull(frame.target).bytes, frame.assigned, length);
        frame.assigned += length;
        frame.unfinished++;
        if (frame.assigned == frame.length) {
            open = null;
        }
        pieces.add(piece);
        unfinished = Math.min(unfinished, sequence);
        return piece;
    }

    /** A piece that an earlier path left unfinished refills the same memory, once that path can no longer write there. */
    private Inbound again(Path from, long sequence, int length) {
        Piece piece = pieces.stream()
                .filter(each -> each.sequence == sequence)
                .findFirst()
                .orElse(null);
        if (piece == null || piece.done || piece.lentTo == from) {
            return nowhere;
        }
        Protocol.require(length == piece.bytes.length(), "a piece changed its length");
        if (piece.lentTo != null) {
            piece.lentTo.lost(new Failure(ErrorCode.DISCONNECTED, "the peer left this path"));
        }
        piece.lentTo = from;
        return piece;
    }

    private void pieceArrived(Piece piece) {
        Path from = piece.lentTo;
        Failure failure = piece.failure;
        piece.lentTo = null;
        piece.failure = null;
        if (failure != null && failure.code() != ErrorCode.CANCELED) {
            Objects.requireNonNull(from).breakSoon(failure);
            return;
        }
        LongFrame frame = Objects.requireNonNull(piece.frame);
        Inbound target = Objects.requireNonNull(frame.target);
        target.failure = failure != null ? failure : target.failure;
        int length = piece.bytes.length();
        piece.done = true;
        piece.frame = null;
        piece.bytes.endLoans();
        piece.bytes.clear();
        while (!pieces.isEmpty() && pieces.element().done) {
            freePieces.add(pieces.remove());
        }
        unfinished = pieces.isEmpty() ? Long.MAX_VALUE : pieces.element().sequence;
        acknowledger.arrived(Math.min(fresh, unfinished));
        if (--frame.unfinished == 0 && frame != open) {
            frame.target = null;
            freeFrames.add(frame);
            target.complete();
        }
        acknowledger.pieceArrived(length);
    }

    void pathClosed(Path closed) {
        path = path == closed ? null : path;
        for (Piece piece : pieces) {
            if (piece.lentTo == closed) {
                piece.bytes.endLoans();
                piece.lentTo = null;
                piece.failure = null;
            }
        }
    }
}
