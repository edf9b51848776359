package io.weft.core;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Receives that are searched for a message. Those that want one exact tag are hashed by tag and source,
 * so a match costs the same however many are posted; only those with an ignore mask are searched in order.
 */
final class ReceiveIndex {
    private final NodeTable<PostedReceive> exact = new NodeTable<>();
    private final Node<PostedReceive> masked = Node.list();
    private int directed;
    private int size;
    private long posted;

    private static int hash(long tag, int source) {
        return NodeTable.hash(tag) + source * 0x9E3779B1;
    }

    void add(PostedReceive receive) {
        size++;
        receive.sequence = posted++;
        if (receive.sourceSlot != PostedReceive.ANY_SOURCE) {
            directed++;
        }
        if (receive.ignore == 0) {
            exact.add(receive.node, hash(receive.tag, receive.sourceSlot));
        } else {
            masked.append(receive.node);
        }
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
            exact.remove(receive.node);
        } else {
            receive.node.unlink();
        }
    }

    /** The oldest receive that accepts the message; null if none does. */
    @Nullable
    PostedReceive find(long tag, int sender) {
        PostedReceive best = first(tag, PostedReceive.ANY_SOURCE);
        return directed == 0 && masked.isEmpty() ? best : findOlder(best, tag, sender);
    }

    private @Nullable PostedReceive findOlder(@Nullable PostedReceive undirected, long tag, int sender) {
        PostedReceive best = directed == 0 ? null : first(tag, sender);
        if (best == null || (undirected != null && undirected.sequence < best.sequence)) {
            best = undirected;
        }
        long before = best == null ? Long.MAX_VALUE : best.sequence;
        for (Node<PostedReceive> node = masked.next;
                node != masked && node.item().sequence < before;
                node = node.next) {
            if (node.item().accepts(tag, sender)) {
                return node.item();
            }
        }
        return best;
    }

    private @Nullable PostedReceive first(long tag, int source) {
        Node<PostedReceive> bucket = exact.bucket(hash(tag, source));
        for (Node<PostedReceive> node = bucket.next; node != bucket; node = node.next) {
            PostedReceive receive = node.item();
            if (receive.tag == tag && receive.sourceSlot == source) {
                return receive;
            }
        }
        return null;
    }

    boolean hasDirected() {
        return directed > 0;
    }

    Stream<PostedReceive> all() {
        return Stream.concat(exact.items(), masked.items().stream());
    }
}
