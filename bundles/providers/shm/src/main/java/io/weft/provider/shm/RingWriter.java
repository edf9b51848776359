package io.weft.provider.shm;

import io.weft.spi.Header;
import io.weft.spi.Outbound;
import io.weft.spi.Segments;
import io.weft.spi.support.Fragmenter;
import io.weft.spi.support.HeaderCodec;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/** Writes {@link Records}: a plain message in one step, and any other frame as fragments. */
final class RingWriter extends Fragmenter {
    /** A batch is shown to the reader in parts of this size, so that both work at once. */
    private static final int PUBLISH_BYTES = 2048;

    private static final int CLEAR_AHEAD = 256;

    private static final int NONE = -1;

    private final Segment segment;
    private final ByteBuffer ring;
    private final BulkWriter bulk;
    private final int capacity;

    private long tail;
    /** How far the writer may go, as of the last look at the reader's position. */
    private long limit;
    /** Up to here, from the tail, every place where a record could start holds 0. */
    private long cleared;

    // The first word of a batch is written last, so that the reader does not take the line away at each record.
    private int heldAt = NONE;
    private long heldWord;
    private long heldSince;
    private boolean unannounced;

    RingWriter(Segment segment) {
        super(false);
        this.segment = segment;
        ring = segment.outgoing;
        bulk = new BulkWriter(ring);
        capacity = ring.capacity();
        limit = capacity;
        cleared = capacity;
    }

    /** Writes a message that needs no more than its tag and data. Returns false if it has to wait. */
    boolean writeMessage(Outbound message) {
        int length = Records.PAYLOAD + message.length;
        int at = hasWaiting() ? NONE : claim(length);
        if (at == NONE) {
            return send(message);
        }
        ring.putLong(at + Records.TAG, message.tag);
        ring.putLong(at + Records.DATA, message.has(Header.HAS_DATA) ? message.data : 0);
        copy(message.payload, at + Records.PAYLOAD, message.length);
        commit(at, Records.word(Records.MESSAGE, message.flags, length), Records.padded(length));
        return true;
    }

    /** Writes a short message and shows it to the reader, if it can at once. */
    boolean writeShort(int flags, long tag, long data, ByteBuffer buffer, int offset, int bytes) {
        int length = Records.PAYLOAD + bytes;
        int at = unannounced || hasWaiting() ? NONE : claim(length);
        if (at == NONE) {
            return false;
        }
        ByteBuffer into = ring;
        into.putLong(at + Records.TAG, tag);
        if ((flags & Header.HAS_DATA) != 0) {
            into.putLong(at + Records.DATA, data);
        }
        Segments.copy(buffer, offset, into, at + Records.PAYLOAD, bytes);
        advance(Records.padded(length));
        release(at, Records.word(Records.MESSAGE, flags, length));
        if (unannounced) {
            // The ring has wrapped.
            var unused = flush();
        }
        return true;
    }

    private void copy(Segments payload, int at, int bytes) {
        if (bytes < BulkWriter.SHORTEST) {
            payload.copyTo(0, ring, at, bytes);
        } else {
            bulk.write(payload, 0, at, bytes);
        }
    }

    /** Writes where a message's bytes are, if it can at once. */
    boolean writeReference(Outbound message, long allocation, long place) {
        int at = hasWaiting() ? NONE : claim(Records.REFERENCE_SIZE);
        if (at == NONE) {
            return false;
        }
        ring.putLong(at + Records.TAG, message.tag)
                .putLong(at + Records.DATA, message.has(Header.HAS_DATA) ? message.data : 0)
                .putLong(at + Records.ALLOCATION, allocation)
                .putLong(at + Records.PLACE, place)
                .putInt(at + Records.REFERENCED_LENGTH, message.length);
        commit(
                at,
                Records.word(Records.REFERENCE, message.flags, Records.REFERENCE_SIZE),
                Records.padded(Records.REFERENCE_SIZE));
        return true;
    }

    long tail() {
        return tail;
    }

    @Override
    protected int writeFirst(Outbound frame) {
        int header = Records.BODY + HeaderCodec.size(frame);
        int inline = frame.length <= Records.EAGER_LIMIT ? frame.length : 0;
        int at = claim(header + inline);
        if (at == NONE) {
            return NO_ROOM;
        }
        HeaderCodec.write(frame, ring, at + Records.BODY);
        copy(frame.payload, at + header, inline);
        commit(at, Records.word(Records.FRAME, 0, header + inline), Records.padded(header + inline));
        return inline;
    }

    @Override
    protected int writeNext(Outbound frame, int position) {
        int bytes = Math.min(frame.length - position, capacity / 4 - Records.ALIGNMENT);
        int length = Records.BODY + bytes;
        int at = claim(length);
        if (at == NONE) {
            return NO_ROOM;
        }
        bulk.write(frame.payload, position, at + Records.BODY, bytes);
        commit(at, Records.word(Records.PIECE, 0, length), Records.padded(length));
        return bytes;
    }

    /** Whether the first waiting frame could go on. */
    boolean canPump() {
        return hasWaiting() && segment.peerRead() + capacity - tail > capacity / 2 + capacity / 8;
    }

    /** Where a record can be written, with room behind it for the next one's first word. */
    private int claim(int length) {
        int size = Records.padded(length);
        int at = (int) tail & (capacity - 1);
        return at + size <= capacity && tail + size < limit ? at : claimSlowly(at, size);
    }

    private int claimSlowly(int at, int size) {
        int skipped = at + size > capacity ? capacity - at : 0;
        if (tail + skipped + size >= limit) {
            // Whatever the peer wrote there, it cannot move the writer out of the ring.
            limit = Math.min(segment.peerRead(), tail) + capacity;
            if (tail + skipped + size >= limit) {
                return NONE;
            }
        }
        if (skipped == 0) {
            return at;
        }
        commit(at, Records.word(Records.WRAP, 0, 0), skipped);
        return 0;
    }

    private void commit(int at, long word, int size) {
        long start = tail;
        advance(size);
        if (heldAt == NONE) {
            heldAt = at;
            heldWord = word;
            heldSince = start;
            unannounced = true;
        } else {
            ring.putLong(at, word);
        }
        if (tail - heldSince >= PUBLISH_BYTES) {
            publish();
        }
    }

    private void advance(int size) {
        long end = tail + size;
        tail = end;
        if (end >= cleared) {
            cleared = end + Records.ALIGNMENT;
            ring.putLong((int) end & (capacity - 1), 0);
        }
    }

    private void release(int at, long word) {
        // A fence and an aligned write: as a releasing write, at half the instructions.
        VarHandle.releaseFence();
        ring.putLong(at, word);
    }

    private void publish() {
        // Small records would meet their cache misses a few at a time. A long one is copied in bulk, which fetches
        // ahead.
        boolean several = tail - heldSince > Records.padded(Records.length(heldWord));
        release(heldAt, heldWord);
        heldAt = NONE;
        if (several) {
            clearAhead((int) Math.min(tail - heldSince, PUBLISH_BYTES));
        }
    }

    /** Shows the reader all that was written, and returns whether there was anything. */
    boolean flush() {
        if (!unannounced) {
            return false;
        }
        unannounced = false;
        if (heldAt != NONE) {
            publish();
        }
        return true;
    }

    /** Fetches the next lines while a message is on its way, so that the next one need not wait for them. */
    void prepareForNext() {
        if (cleared - tail < CLEAR_AHEAD / 2) {
            clearAhead(CLEAR_AHEAD);
        }
    }

    private void clearAhead(int bytes) {
        long position = cleared;
        for (long end = Math.min(tail + bytes, limit); position < end; position += Records.ALIGNMENT) {
            ring.putLong((int) position & (capacity - 1), 0);
        }
        cleared = position;
    }
}
