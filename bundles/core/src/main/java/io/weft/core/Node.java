package io.weft.core;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A place in a circular list, whose head is a node with no item. An item owns its nodes, so it joins and leaves lists
 * in constant time with no allocation.
 *
 * @param <T> the type of the items
 */
final class Node<T> {
    private final @Nullable T item;
    private Node<T> previous = this;

    Node<T> next = this;

    Node(@Nullable T item) {
        this.item = item;
    }

    static <T> Node<T> list() {
        return new Node<>(null);
    }

    @SuppressWarnings("NullAway") // Only a head has none, and loops stop there.
    T item() {
        return item;
    }

    boolean isEmpty() {
        return next == this;
    }

    /** The first item of the list that this heads; null if it is empty. */
    @Nullable
    T first() {
        return next.item;
    }

    void append(Node<T> node) {
        Node<T> last = previous;
        node.previous = last;
        node.next = this;
        last.next = node;
        previous = node;
    }

    /** Takes it out of the list that it is in. Its own links are left stale. */
    void unlink() {
        previous.next = next;
        next.previous = previous;
    }

    /** A copy of the list that this heads, for loops that change it. */
    List<T> items() {
        List<T> all = new ArrayList<>();
        for (Node<T> node = next; node != this; node = node.next) {
            all.add(node.item());
        }
        return all;
    }
}
