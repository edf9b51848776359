package io.weft.spi.support;

import io.weft.spi.Outbound;
import org.jspecify.annotations.Nullable;

/** A first-in, first-out queue of operations, linked through themselves. Used under the gate. */
public final class OutboundQueue {
    private @Nullable Outbound head;
    private @Nullable Outbound tail;

    public boolean isEmpty() {
        return head == null;
    }

    public @Nullable Outbound peek() {
        return head;
    }

    public void add(Outbound operation) {
        operation.next = null;
        if (tail == null) {
            head = operation;
        } else {
            tail.next = operation;
        }
        tail = operation;
    }

    public @Nullable Outbound poll() {
        Outbound first = head;
        if (first != null) {
            head = first.next;
            first.next = null;
            if (head == null) {
                tail = null;
            }
        }
        return first;
    }

    /** Takes one out from wherever it is, in linear time. Returns whether it was there. */
    public boolean remove(Outbound operation) {
        Outbound rest = head;
        boolean found = false;
        clear();
        while (rest != null) {
            Outbound each = rest;
            rest = each.next;
            if (each == operation) {
                found = true;
            } else {
                add(each);
            }
        }
        return found;
    }

    /** Forgets the operations, without completing them. */
    public void clear() {
        head = null;
        tail = null;
    }
}
