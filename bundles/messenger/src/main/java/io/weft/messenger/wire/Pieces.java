package io.weft.messenger.wire;

import io.weft.api.Failure;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Makes pieces, and finds each again when its send completes. Thread-safe, under the lock of its {@link Blocks}. */
public final class Pieces {
    /** A peer's view queue always has room for one of this size, whatever its other peers do. */
    public static final int USUAL_SIZE = 256 << 10;

    /** The block that one sender's long messages are filling, so that a peer that pauses holds only its own. */
    public static final class Cursor {
        private @Nullable Block block;
    }

    private final Blocks blocks;

    /** By number. An injected send fails with the context 0, which no piece has. */
    private final List<Piece> all = new ArrayList<>(List.of(new Piece(0)));

    private final ArrayDeque<Piece> spare = new ArrayDeque<>();
    private final AtomicInteger inFlight = new AtomicInteger();

    public Pieces(Blocks blocks) {
        this.blocks = blocks;
    }

    public Blocks blocks() {
        return blocks;
    }

    /** Whether any completion is to come. */
    public boolean areInFlight() {
        return inFlight.get() > 0;
    }

    void posted() {
        inFlight.incrementAndGet();
    }

    Piece of(Block block, int offset, int length, boolean isLong) {
        synchronized (blocks) {
            if (spare.isEmpty()) {
                all.add(new Piece(all.size()));
                spare.add(all.get(all.size() - 1));
            }
            Piece piece = spare.removeLast();
            blocks.hold(block);
            piece.block = block;
            piece.offset = offset;
            piece.length = length;
            piece.isLong = isLong;
            return piece;
        }
    }

    /** Copies a buffer's remaining bytes into a chain of pieces of at most that size. The copy is made under no lock. */
    public Piece copy(ByteBuffer source, int pieceSize, Cursor cursor) {
        Piece chain = reserveChain(source.remaining(), pieceSize, cursor);
        try {
            chain.write(0, source);
            return chain;
        } catch (RuntimeException | Error thrown) {
            release(chain);
            throw thrown;
        }
    }

    public Piece copy(Parts source, int pieceSize, Cursor cursor) {
        Piece chain = reserveChain(source.length(), pieceSize, cursor);
        try {
            source.copyTo(chain);
            return chain;
        } catch (RuntimeException | Error thrown) {
            release(chain);
            throw thrown;
        }
    }

    private Piece reserveChain(int length, int pieceSize, Cursor cursor) {
        Piece first = reserve(Math.min(length, pieceSize), cursor);
        try {
            Piece last = first;
            for (int done = first.length; done < length; done += last.length) {
                last.next = reserve(Math.min(length - done, pieceSize), cursor);
                last = last.next;
            }
            return first;
        } catch (RuntimeException | Error thrown) {
            release(first);
            throw thrown;
        }
    }

    private Piece reserve(int bytes, Cursor cursor) {
        synchronized (blocks) {
            Block block = cursor.block;
            // The cursor is no holder, so the block may have gone back to the pool, and on to another.
            if (block != null && block.isFilledBy(cursor) && !block.isSpoilt() && block.fits(bytes)) {
                return of(block, block.append(bytes), bytes, true);
            }
            block = blocks.takeLong(bytes);
            if (block == null) {
                block = new Block(ByteBuffer.allocate(bytes), null);
                return of(block, block.append(bytes), bytes, true);
            }
            try {
                cursor.block = block;
                block.fillBy(cursor);
                return of(block, block.append(bytes), bytes, true);
            } finally {
                blocks.release(block);
            }
        }
    }

    /** Another chain over the bytes of one piece, with no copy. */
    public Piece share(Piece whole, int pieceSize) {
        Piece first = of(whole.block(), whole.offset, Math.min(whole.length, pieceSize), true);
        Piece last = first;
        for (int done = first.length; done < whole.length; done += last.length) {
            last.next = of(whole.block(), whole.offset + done, Math.min(whole.length - done, pieceSize), true);
            last = last.next;
        }
        return first;
    }

    /** Gives back a chain that will not be sent. */
    public void release(@Nullable Piece chain) {
        for (Piece piece = chain; piece != null; ) {
            Piece next = piece.next;
            recycle(piece, false);
            piece = next;
        }
    }

    void recycle(Piece piece, boolean failed) {
        synchronized (blocks) {
            Block block = piece.block();
            if (failed) {
                block.spoil();
            }
            piece.block = null;
            piece.writer = null;
            piece.next = null;
            piece.frames = 0;
            piece.answerBytes = 0;
            spare.add(piece);
            blocks.release(block);
        }
    }

    /** Tells the writer of a send that has ended, unless that was injected. Called under no lock. */
    public void completed(long context, @Nullable Failure failure) {
        Piece piece;
        synchronized (blocks) {
            piece = all.get((int) context);
        }
        FrameWriter writer = piece.writer;
        if (writer != null) {
            int answerBytes = piece.answerBytes;
            boolean wasLong = piece.isLong;
            inFlight.decrementAndGet();
            recycle(piece, failure != null);
            writer.owner.sent(answerBytes, wasLong, failure);
        }
    }
}
