package io.weft.core;

import static io.weft.core.RowTable.NONE;
import static io.weft.core.RowTable.high;
import static io.weft.core.RowTable.low;
import static io.weft.core.RowTable.pair;

import io.weft.api.Operation;
import io.weft.spi.Header;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Finds waiting messages by tag, by peer or by age. Each is a row, whose item is the message. A short one that is
 * {@linkplain #park parked} is nothing but its row, whose item is then its channel, until it is looked at.
 */
final class HeldIndex {
    /** The longest message that fits in a row. */
    static final int PARKED_SIZE = 2 * Long.BYTES;

    // The words of a row.
    private static final int TAG = 0;
    private static final int SENDER_AND_KIND = TAG + 1;
    // Only of a parked message.
    private static final int FLAGS_AND_LENGTH = SENDER_AND_KIND + 1;
    private static final int DATA = FLAGS_AND_LENGTH + 1;
    private static final int BYTES = DATA + 1;

    // Kinds of message.
    private static final int UNTAGGED = 0;
    private static final int TAGGED = 1;
    private static final int UNLISTED = 2;

    // Kinds of list.
    private static final int BY_AGE = 0;
    private static final int BY_PEER = 1;

    private static final int UNLINKED_TOGETHER = 16;

    private final RowTable rows = new RowTable(BYTES + PARKED_SIZE / Long.BYTES);
    private final RowLists lists = new RowLists(2);
    private final int[] oldest = {NONE, NONE};
    private final IntFunction<HeldMessage> blanks;

    // Rows that are removed but still in the lists, with their channels as items. Unlinking one misses the cache at
    // its neighbours, and for several in a loop those misses overlap.
    private final int[] removed = new int[UNLINKED_TOGETHER];
    private int removedCount;

    /** The function gives a message with room for so many bytes. */
    HeldIndex(IntFunction<HeldMessage> blanks) {
        this.blanks = blanks;
    }

    int capacity() {
        return rows.capacity();
    }

    private static int hash(long tag, int kind) {
        return RowTable.hash(tag) + kind * 0x9E3779B1;
    }

    private static int kindOf(HeldMessage message) {
        return (message.flags & Header.TAGGED) != 0 ? TAGGED : UNTAGGED;
    }

    void add(HeldMessage message) {
        int row = rows.add(message);
        int kind = kindOf(message);
        Peer peer = message.peer();
        message.row = row;
        rows.set(row, TAG, message.tag);
        rows.set(row, SENDER_AND_KIND, pair(peer.entry.slot, kind));
        rows.file(row, hash(message.tag, kind));
        oldest[kind] = lists.append(BY_AGE, oldest[kind], row);
        peer.firstHeld = lists.append(BY_PEER, peer.firstHeld, row);
    }

    /** Takes over a short message that is listed and whole, so that its object is free. */
    void park(HeldMessage message) {
        int row = message.row;
        rows.set(row, FLAGS_AND_LENGTH, pair(message.flags, message.length));
        rows.set(row, DATA, message.data);
        rows.set(row, BYTES, message.storage.getLong(0));
        rows.set(row, BYTES + 1, message.storage.getLong(Long.BYTES));
        rows.replace(row, Objects.requireNonNull(message.channel));
    }

    private HeldMessage messageAt(int row) {
        Object item = rows.item(row);
        if (item instanceof HeldMessage whole) {
            return whole;
        }
        HeldMessage message = blanks.apply(PARKED_SIZE);
        long flagsAndLength = rows.get(row, FLAGS_AND_LENGTH);
        int length = low(flagsAndLength);
        message.describe((PeerChannel) item, high(flagsAndLength), rows.get(row, TAG), rows.get(row, DATA), length);
        message.storage.putLong(0, rows.get(row, BYTES)).putLong(Long.BYTES, rows.get(row, BYTES + 1));
        message.bytes.set(message.storage, 0, length);
        message.row = row;
        rows.replace(row, message);
        return message;
    }

    /** The oldest message that the receive accepts; null if there is none. The source is the receive's, if known. */
    @Nullable
    HeldMessage find(PostedReceive receive, @Nullable Peer source) {
        int kind = receive.is(Operation.TAGGED) ? TAGGED : UNTAGGED;
        boolean exact = receive.ignore == 0;
        int first = exact ? rows.first(hash(receive.tag, kind)) : NONE;
        if (exact && (first == NONE || accepts(receive, kind, first))) {
            return first == NONE ? null : messageAt(first);
        }
        unlinkRemoved();
        return search(receive, kind, exact ? first : oldest[kind], source);
    }

    private @Nullable HeldMessage search(PostedReceive receive, int kind, int first, @Nullable Peer source) {
        boolean exact = receive.ignore == 0;
        int hash = hash(receive.tag, kind);
        int own = source == null ? NONE : source.firstHeld;
        // Either list holds the answer, so walking both in step costs as much as the shorter: one peer's flood does not
        // slow the receives that are directed at another.
        for (int row = first; row != NONE; row = exact ? rows.next(hash, row) : lists.next(BY_AGE, first, row)) {
            if (accepts(receive, kind, row)) {
                return messageAt(row);
            } else if (source != null) {
                if (own == NONE) {
                    return null;
                } else if (accepts(receive, kind, own)) {
                    return messageAt(own);
                }
                own = lists.next(BY_PEER, source.firstHeld, own);
            }
        }
        return null;
    }

    private boolean accepts(PostedReceive receive, int kind, int row) {
        long senderAndKind = rows.get(row, SENDER_AND_KIND);
        return low(senderAndKind) == kind && receive.accepts(rows.get(row, TAG), high(senderAndKind));
    }

    /** A peer's messages, listed or not, from the oldest. */
    List<HeldMessage> from(Peer peer) {
        unlinkRemoved();
        List<HeldMessage> messages = new ArrayList<>();
        for (int row = peer.firstHeld; row != NONE; row = lists.next(BY_PEER, peer.firstHeld, row)) {
            messages.add(messageAt(row));
        }
        return messages;
    }

    /** Leaves a message to be found only by its peer. */
    void unlist(HeldMessage message) {
        int kind = kindOf(message);
        rows.unfile(message.row, hash(message.tag, kind));
        rows.set(message.row, SENDER_AND_KIND, UNLISTED);
        oldest[kind] = lists.remove(BY_AGE, oldest[kind], message.row);
    }

    void remove(HeldMessage message) {
        if (message.listed) {
            rows.unfile(message.row, hash(message.tag, kindOf(message)));
        }
        rows.replace(message.row, Objects.requireNonNull(message.channel));
        removed[removedCount++] = message.row;
        if (removedCount == UNLINKED_TOGETHER || message.peer().heldCount == 0) {
            unlinkRemoved();
        }
    }

    private void unlinkRemoved() {
        for (int i = 0; i < removedCount; i++) {
            int row = removed[i];
            int kind = low(rows.get(row, SENDER_AND_KIND));
            if (kind != UNLISTED) {
                oldest[kind] = lists.remove(BY_AGE, oldest[kind], row);
            }
            Peer peer = ((PeerChannel) rows.item(row)).peer;
            peer.firstHeld = lists.remove(BY_PEER, peer.firstHeld, row);
            rows.remove(row);
        }
        removedCount = 0;
    }
}
