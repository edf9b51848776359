package io.weft.core;

import java.util.Arrays;
import java.util.stream.Stream;

/**
 * A hash table of nodes, in which those with one hash keep the order of their arrival.
 *
 * @param <T> the type of the items
 */
final class NodeTable<T> {
    private Node<T>[] buckets = buckets(1);
    private int size;

    /** Neighbouring keys, which applications favour, stay neighbours in memory; other patterns are scattered. */
    static int hash(long key) {
        return (int) key + (int) (((key >>> 4) * 0x9E3779B97F4A7C15L) >>> 32);
    }

    int size() {
        return size;
    }

    /** The list that holds every node with this hash, among others. */
    Node<T> bucket(int hash) {
        return buckets[hash & (buckets.length - 1)];
    }

    void add(Node<T> node, int hash) {
        if (size++ == buckets.length) {
            grow();
        }
        node.hash = hash;
        bucket(hash).append(node);
    }

    void remove(Node<T> node) {
        size--;
        node.unlink();
    }

    Stream<T> items() {
        return Arrays.stream(buckets).filter(bucket -> !bucket.isEmpty()).flatMap(bucket -> bucket.items().stream());
    }

    private void grow() {
        Node<T>[] old = buckets;
        buckets = buckets(2 * old.length);
        for (Node<T> bucket : old) {
            while (!bucket.isEmpty()) {
                Node<T> node = bucket.next;
                node.unlink();
                bucket(node.hash).append(node);
            }
        }
    }

    @SuppressWarnings("unchecked")
    private static <T> Node<T>[] buckets(int count) {
        Node<T>[] made = (Node<T>[]) new Node<?>[count];
        Arrays.setAll(made, index -> Node.<T>list());
        return made;
    }
}
