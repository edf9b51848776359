package io.weft.messenger.wire;

import io.weft.messenger.threads.Troubles;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Cuts one peer's batches and pieces into frames, and describes the one that it is at. Used by the thread that polls. */
public final class FrameReader {

    private final int messageSize;
    private int kindNumber;
    private int length;
    private long id;
    private long tag;
    private int offset;
    private boolean awaitsPieces;
    private @Nullable Assembly assembly;

    public FrameReader(int messageSize) {
        this.messageSize = messageSize;
    }

    public Kind kind() {
        return Kind.of(kindNumber);
    }

    public int length() {
        return length;
    }

    public long id() {
        return id;
    }

    public long tag() {
        return tag;
    }

    /** Whether the transport's next message is a piece, and not a batch. */
    public boolean awaitsPieces() {
        return awaitsPieces;
    }

    /** Whether the frame's bytes are in the buffer that made it whole, at the {@link #offset}. */
    public boolean isInPlace() {
        return assembly == null;
    }

    public int offset() {
        return offset;
    }

    /** Moves past the next frame of a batch, and returns whether that is whole. */
    public boolean next(ByteBuffer batch) {
        int at = batch.position();
        int left = batch.limit() - at - Frame.HEADER_SIZE;
        if (left < 0) {
            throw Frame.malformed("its header is cut short");
        }
        kindNumber = batch.getInt(at + Frame.KIND);
        length = batch.getInt(at + Frame.LENGTH);
        id = batch.getLong(at + Frame.ID);
        tag = batch.getLong(at + Frame.TAG);
        int most = kind().longest(messageSize);
        if (length < 0 || length > most) {
            throw Frame.malformed("its length is " + length + ", and the limit " + most);
        }
        awaitsPieces = !Frame.isInline(length);
        if (awaitsPieces ? left > 0 : length > left) {
            throw Frame.malformed("its length does not fit its batch");
        }
        offset = at + Frame.HEADER_SIZE;
        batch.position(offset + (awaitsPieces ? 0 : length));
        return !awaitsPieces;
    }

    /** Takes a piece, and returns whether the frame is now whole. A one-way message in one piece stays in place. */
    public boolean take(ByteBuffer piece) {
        int bytes = piece.remaining();
        if (bytes == 0 || bytes > length - (assembly == null ? 0 : assembly.arrived())) {
            throw Frame.malformed("a piece does not fit it");
        } else if (assembly != null) {
            assembly.add(piece);
        } else if (bytes == length && kind().isOneWay()) {
            offset = piece.position();
        } else {
            assembly = new Assembly(kind(), length, piece);
        }
        awaitsPieces = assembly != null && assembly.arrived() < length;
        return !awaitsPieces;
    }

    /** The whole frame's bytes, for the caller to keep. Called once, with the buffer that made it whole. */
    public Parts parts(ByteBuffer source) {
        Assembly gathered = assembly;
        assembly = null;
        if (gathered != null) {
            return gathered.parts();
        } else if (kind().isCut()) {
            return new Assembly(kind(), length, source.slice(offset, length)).parts();
        } else if (length == 0) {
            return Parts.EMPTY;
        }
        byte[] copy = newArray(length);
        source.get(offset, copy);
        return Parts.of(copy);
    }

    /** A short one takes little memory, so it waits for that rather than lose the peer. */
    private static byte[] newArray(int length) {
        for (int attempts = 1; ; attempts++) {
            try {
                return new byte[length];
            } catch (OutOfMemoryError full) {
                if (!Frame.isInline(length)) {
                    throw full;
                }
                Troubles.awaitMemory(full, attempts);
            }
        }
    }
}
