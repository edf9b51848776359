package io.weft.core;

import static io.weft.core.RowTable.NONE;
import static io.weft.core.RowTable.high;
import static io.weft.core.RowTable.low;
import static io.weft.core.RowTable.pair;

import java.nio.ByteBuffer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Receives that are searched for a message. Those that want one exact tag are hashed by tag and source,
 * so a match costs the same however many are posted; only those with an ignore mask are searched in order.
 *
 * <p>A hashed receive is a row, whose item is the receive. One that is {@linkplain #park parked} is nothing but its
 * row, whose item is then its buffer, until it is looked at.
 */
final class ReceiveIndex {
    private static final int TAG = 0;
    private static final int SOURCE_AND_MODIFIERS = TAG + 1;
    private static final int SEQUENCE = SOURCE_AND_MODIFIERS + 1;
    // Only of a parked receive.
    private static final int CONTEXT = SEQUENCE + 1;
    private static final int OFFSET_AND_LENGTH = CONTEXT + 1;
    private static final int SOURCE_HANDLE = OFFSET_AND_LENGTH + 1;

    private final RowTable exact = new RowTable(SOURCE_HANDLE + 1);
    private final Node<PostedReceive> masked = Node.list();
    private final Supplier<PostedReceive> blanks;
    private int directed;
    private int size;
    private long posted;

    ReceiveIndex(Supplier<PostedReceive> blanks) {
        this.blanks = blanks;
    }

    private static int hash(long tag, int source) {
        return RowTable.hash(tag) + source * 0x9E3779B1;
    }

    void add(PostedReceive receive) {
        if (receive.ignore == 0) {
            receive.row = exact.add(receive);
            exact.set(receive.row, TAG, receive.tag);
            exact.set(receive.row, SOURCE_AND_MODIFIERS, pair(receive.sourceSlot, receive.modifiers));
            exact.set(receive.row, SEQUENCE, posted);
            exact.file(receive.row, hash(receive.tag, receive.sourceSlot));
        } else {
            masked.append(receive.node);
        }
        size++;
        receive.sequence = posted++;
        if (receive.sourceSlot != PostedReceive.ANY_SOURCE) {
            directed++;
        }
    }

    /** Takes over an added receive that only waits, and that nobody else refers to. The object may be recycled. */
    void park(PostedReceive receive) {
        ByteBuffer buffer = receive.bytes.onlyBuffer();
        if (size > RowTable.FEW && receive.ignore == 0 && buffer != null) {
            exact.set(receive.row, CONTEXT, receive.context);
            exact.set(receive.row, OFFSET_AND_LENGTH, pair(receive.offset, receive.bytes.length()));
            exact.set(receive.row, SOURCE_HANDLE, receive.sourceHandle);
            exact.replace(receive.row, buffer);
            receive.recycle();
        }
    }

    private PostedReceive receiveAt(int row) {
        Object item = exact.item(row);
        if (item instanceof PostedReceive whole) {
            return whole;
        }
        PostedReceive receive = blanks.get();
        long range = exact.get(row, OFFSET_AND_LENGTH);
        long sourceAndModifiers = exact.get(row, SOURCE_AND_MODIFIERS);
        receive.bytes.set((ByteBuffer) item, high(range), low(range));
        receive.describe(high(range), exact.get(row, TAG), 0, low(sourceAndModifiers), exact.get(row, CONTEXT));
        receive.sourceSlot = high(sourceAndModifiers);
        receive.sourceHandle = exact.get(row, SOURCE_HANDLE);
        receive.sequence = exact.get(row, SEQUENCE);
        receive.row = row;
        exact.replace(row, receive);
        return receive;
    }

    boolean isEmpty() {
        return size == 0;
    }

    void remove(PostedReceive receive) {
        size--;
        if (receive.sourceSlot != PostedReceive.ANY_SOURCE) {
            directed--;
        }
        if (receive.ignore == 0) {
            exact.unfile(receive.row, hash(receive.tag, receive.sourceSlot));
            exact.remove(receive.row);
        } else {
            receive.node.unlink();
        }
    }

    /** The oldest receive that accepts the message; null if none does. */
    @Nullable
    PostedReceive find(long tag, int sender) {
        int best = first(tag, PostedReceive.ANY_SOURCE);
        if (directed > 0) {
            int own = first(tag, sender);
            best = sequence(own) < sequence(best) ? own : best;
        }
        for (Node<PostedReceive> node = masked.next;
                node != masked && node.item().sequence < sequence(best);
                node = node.next) {
            if (node.item().accepts(tag, sender)) {
                return node.item();
            }
        }
        return best == NONE ? null : receiveAt(best);
    }

    private long sequence(int row) {
        return row == NONE ? Long.MAX_VALUE : exact.get(row, SEQUENCE);
    }

    private int source(int row) {
        return high(exact.get(row, SOURCE_AND_MODIFIERS));
    }

    private int first(long tag, int source) {
        int hash = hash(tag, source);
        int row = exact.first(hash);
        while (row != NONE && (exact.get(row, TAG) != tag || source(row) != source)) {
            row = exact.next(hash, row);
        }
        return row;
    }

    boolean hasDirected() {
        return directed > 0;
    }

    Stream<PostedReceive> all() {
        return Stream.concat(exact.rows().mapToObj(this::receiveAt), masked.items().stream());
    }
}
