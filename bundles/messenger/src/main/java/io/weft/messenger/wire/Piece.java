package io.weft.messenger.wire;

import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A range of a block that leaves as one message of the transport, and holds the block until then. A long message is a
 * chain of them. It is a plain data carrier, pooled by {@link Pieces}, and with one thread or under one session's lock.
 */
public final class Piece {
    /** The context of its send. */
    final int number;

    @Nullable
    Block block;

    int offset;
    int length;

    /** Whether it is a part of a long message, and not a batch. */
    boolean isLong;

    int frames;
    int answerBytes;

    @Nullable
    FrameWriter writer;

    @Nullable
    Piece next;

    Piece(int number) {
        this.number = number;
    }

    Block block() {
        return Objects.requireNonNull(block);
    }

    /** The length of the chain that it begins. */
    int chainLength() {
        int sum = 0;
        for (Piece piece = this; piece != null; piece = piece.next) {
            sum += piece.length;
        }
        return sum;
    }

    /** Copies a buffer's remaining bytes to that position of the chain that it begins. */
    void write(int position, ByteBuffer source) {
        int start = -position;
        for (Piece piece = this; piece != null && start < source.remaining(); piece = piece.next) {
            // Both are offsets in the source.
            int from = Math.max(start, 0);
            int to = Math.min(start + piece.length, source.remaining());
            if (from < to) {
                piece.block().memory.put(piece.offset + from - start, source, source.position() + from, to - from);
            }
            start += piece.length;
        }
    }
}
