package io.weft.core;

import java.util.Arrays;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The receives that wait for messages, tagged or untagged. Most messages match the oldest, so new receives just queue
 * in a ring whose objects are reused in place. One that a message passes over moves to the {@link ReceiveIndex}, once,
 * so a match costs the same however many are posted. All in the index are older than all in the ring.
 */
final class PostedReceives {
    private final ReceiveIndex index = new ReceiveIndex();
    private final Supplier<PostedReceive> blanks;
    /** Holds a blank receive, or null, wherever it holds no posted one. */
    private @Nullable PostedReceive[] ring = new PostedReceive[4];

    private int head;
    private int tail;
    private boolean anyIndexed;

    PostedReceives(Supplier<PostedReceive> blanks) {
        this.blanks = blanks;
    }

    /** The receive to fill before {@link #post} or {@link #withdrawBlank}. Left alone, it is simply the next blank. */
    PostedReceive blank() {
        @Nullable PostedReceive[] slots = ring;
        PostedReceive blank = slots[tail & (slots.length - 1)];
        return blank != null && tail - head < slots.length ? blank : makeBlank();
    }

    private PostedReceive makeBlank() {
        if (tail - head == ring.length) {
            @Nullable PostedReceive[] larger = new PostedReceive[2 * ring.length];
            for (int at = head; at != tail; at++) {
                larger[at & (larger.length - 1)] = ring[at & (ring.length - 1)];
            }
            ring = larger;
        }
        PostedReceive blank = blanks.get();
        ring[tail & (ring.length - 1)] = blank;
        return blank;
    }

    void post() {
        tail++;
    }

    /** Takes the filled blank away, for a receive that needs more than to wait in the ring. */
    void withdrawBlank() {
        ring[tail & (ring.length - 1)] = null;
    }

    /** The oldest receive, unless that is in the index; then, or if there is none, null. */
    @Nullable
    PostedReceive oldest() {
        @Nullable PostedReceive[] slots = ring;
        return head == tail || anyIndexed ? null : slots[head & (slots.length - 1)];
    }

    /** Makes the {@link #oldest} a blank again. */
    void finishOldest() {
        head++;
    }

    /** The oldest receive that accepts the message, now in the index; null if none does. */
    @Nullable
    PostedReceive find(long tag, int sender) {
        PostedReceive found = anyIndexed ? index.find(tag, sender) : null;
        while (found == null && head != tail) {
            PostedReceive next = indexOldest();
            found = next.accepts(tag, sender) ? next : null;
        }
        return found;
    }

    private PostedReceive indexOldest() {
        int slot = head++ & (ring.length - 1);
        PostedReceive oldest = Objects.requireNonNull(ring[slot]);
        ring[slot] = null;
        index.add(oldest);
        anyIndexed = true;
        return oldest;
    }

    private void indexAll() {
        while (head != tail) {
            indexOldest();
        }
    }

    /** Posts a receive that is not the blank. */
    void add(PostedReceive receive) {
        indexAll();
        index.add(receive);
        anyIndexed = true;
    }

    /** Removes a receive that was added, found or listed. */
    void remove(PostedReceive receive) {
        index.remove(receive);
        anyIndexed = !index.isEmpty();
    }

    Stream<PostedReceive> all() {
        indexAll();
        return index.all();
    }

    Stream<PostedReceive> directedAt(int sender) {
        indexAll();
        return index.hasDirected() ? index.all().filter(receive -> receive.sourceSlot == sender) : Stream.empty();
    }

    /** Lets go of the application's buffers, once none is posted. */
    void close() {
        Arrays.fill(ring, null);
    }
}
