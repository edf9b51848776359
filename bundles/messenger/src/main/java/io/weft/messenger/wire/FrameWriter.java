package io.weft.messenger.wire;

import io.weft.api.Endpoint;
import io.weft.api.Failure;
import io.weft.api.Operation;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One peer's outgoing frames. Those that are added between two flushes leave together. Not thread-safe. */
public final class FrameWriter {
    /** The session. */
    public interface Owner {
        /** From within a poll: a piece has left, or failed. The owner calls {@link FrameWriter#sent} under its lock. */
        void sent(int answerBytes, boolean wasLong, @Nullable Failure failure);
    }

    final Owner owner;

    private final Endpoint endpoint;
    private final Pieces pieces;
    private final int injectSize;
    private final Operation loan = new Operation();

    // The open batch is the rest of this block, from an offset.
    private @Nullable Block batch;
    private int batchStart;
    private int batchFrames;
    private int batchAnswerBytes;

    // What comes before it, and the endpoint has not taken yet.
    private @Nullable Piece first;
    private @Nullable Piece last;

    private long framesAdded;
    private long framesPosted;
    private long answerBytes;
    private long completed;
    private int inFlight;
    private int longestInFlight;

    public FrameWriter(Endpoint endpoint, Pieces pieces, int injectSize, Owner owner) {
        this.endpoint = endpoint;
        this.pieces = pieces;
        this.injectSize = injectSize;
        this.owner = owner;
    }

    /** Adds a frame with no bytes, and returns its number. */
    public long add(Kind kind, long id, long tag) {
        add(kind, id, tag, Frame.NO_BYTES, null);
        return framesAdded;
    }

    /** Adds a frame: a short one from the buffer's position, or a long one with its chain of pieces, which it takes over. */
    public void add(Kind kind, long id, long tag, ByteBuffer bytes, @Nullable Piece body) {
        int length = Frame.length(bytes, body);
        int inline = body == null ? length : 0;
        Block block = batch;
        if (block == null || !block.fits(Frame.HEADER_SIZE + inline)) {
            block = nextBlock();
        }
        int at = block.append(Frame.HEADER_SIZE + inline);
        block.memory
                .putInt(at + Frame.KIND, kind.number)
                .putInt(at + Frame.LENGTH, length)
                .putLong(at + Frame.ID, id)
                .putLong(at + Frame.TAG, tag);
        if (inline > 0) {
            block.memory.put(at + Frame.HEADER_SIZE, bytes, bytes.position(), inline);
        }
        framesAdded++;
        batchFrames++;
        if (kind.isAnswer()) {
            answerBytes += length;
            batchAnswerBytes += inline;
        }
        if (body != null) {
            addBody(body, kind.isAnswer());
        }
    }

    private Block nextBlock() {
        Block fresh = pieces.blocks().takeShort(Frame.BATCH_SIZE);
        if (batch != null) {
            closeBatch();
            pieces.blocks().release(batch);
        }
        batch = fresh;
        batchStart = 0;
        return fresh;
    }

    private void addBody(Piece body, boolean isAnswer) {
        closeBatch();
        for (Piece piece = body; piece != null; piece = piece.next) {
            piece.answerBytes = isAnswer ? piece.length : 0;
            enqueue(piece);
        }
    }

    private void closeBatch() {
        if (batch != null && batchFrames > 0) {
            Piece piece = pieces.of(batch, batchStart, batch.used() - batchStart, false);
            piece.frames = batchFrames;
            piece.answerBytes = batchAnswerBytes;
            enqueue(piece);
            batchStart = batch.used();
            batchFrames = 0;
            batchAnswerBytes = 0;
        }
    }

    private void enqueue(Piece piece) {
        piece.writer = this;
        if (last == null) {
            first = piece;
        } else {
            last.next = piece;
        }
        last = piece;
    }

    /** Posts what it can; false if the endpoint refused. */
    public boolean flush() {
        Block block = batch;
        if (first != null && !postPieces()) {
            return false;
        } else if (block == null || batchFrames == 0) {
            return true;
        } else if (block.used() - batchStart > injectSize) {
            closeBatch();
            return postPieces();
        } else if (!endpoint.inject(block.memory, batchStart, block.used() - batchStart, Endpoint.ANY_PEER)) {
            return false;
        }
        block.rewind(batchStart);
        framesPosted += batchFrames;
        answerBytes -= batchAnswerBytes;
        batchFrames = 0;
        batchAnswerBytes = 0;
        return true;
    }

    private boolean postPieces() {
        for (Piece piece; (piece = first) != null; ) {
            // Once it is posted, a poll on another thread may recycle it.
            Piece next = piece.next;
            int frames = piece.frames;
            int length = piece.length;
            if (!post(piece)) {
                return false;
            }
            framesPosted += frames;
            longestInFlight = Math.max(longestInFlight, length);
            first = next;
            last = next == null ? null : last;
        }
        return true;
    }

    private boolean post(Piece piece) {
        Block block = piece.block();
        if (piece.length <= injectSize) {
            boolean taken = endpoint.inject(block.memory, piece.offset, piece.length, Endpoint.ANY_PEER);
            if (taken) {
                answerBytes -= piece.answerBytes;
                pieces.recycle(piece, false);
            }
            return taken;
        }
        boolean taken = block.allocation == null
                ? endpoint.send(block.memory, piece.offset, piece.length, Endpoint.ANY_PEER, piece.number)
                : endpoint.post(loan.send(Endpoint.ANY_PEER)
                        .buffer(block.memory, piece.offset, piece.length)
                        .lend()
                        .context(piece.number));
        if (taken) {
            inFlight++;
            pieces.posted();
        }
        return taken;
    }

    /** One of its pieces has ended. */
    public void sent(int ofAnswers) {
        answerBytes -= ofAnswers;
        completed++;
        longestInFlight = --inFlight == 0 ? 0 : longestInFlight;
    }

    /** Whether the frame with that number still waits here. */
    public boolean holds(long frame) {
        return frame > framesPosted;
    }

    public long framesHeld() {
        return framesAdded - framesPosted;
    }

    /** The size of the answers that wait here or are being sent. */
    public long answerBytes() {
        return answerBytes;
    }

    /** No piece in flight is longer. */
    public int pieceSize() {
        return longestInFlight;
    }

    /** It grows as frames leave. */
    public long progress() {
        return framesPosted + completed;
    }

    public boolean isIdle() {
        return inFlight == 0 && first == null && batchFrames == 0;
    }

    /** Drops what waits. It can be called again. */
    public void clear() {
        Piece chain = first;
        Block block = batch;
        first = null;
        last = null;
        batch = null;
        batchFrames = 0;
        answerBytes = 0;
        pieces.release(chain);
        if (block != null) {
            pieces.blocks().release(block);
        }
    }
}
