package io.weft.core;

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
    /** The ring is linked through its receives: the posted ones from the head, then blanks from the tail. */
    private PostedReceive head;

    private PostedReceive tail;
    /** The one before the head, so that the head can be cut out. Blanks are never fewer than one. */
    private PostedReceive last;

    private boolean anyIndexed;

    // The last message that nothing in the index accepts. A standing receive there then costs a stream no lookups.
    private boolean missed;
    private long missedTag;
    private int missedSender;

    PostedReceives(Supplier<PostedReceive> blanks) {
        this.blanks = blanks;
        head = blanks.get();
        tail = head;
        last = head;
        head.behind = head;
    }

    /** The receive to fill before {@link #post} or {@link #withdrawBlank}. Left alone, it is simply the next blank. */
    PostedReceive blank() {
        return tail;
    }

    void post() {
        PostedReceive posted = tail;
        PostedReceive next = posted.behind;
        if (next == head) {
            next = insertAfter(posted);
            last = next;
        }
        tail = next;
    }

    private PostedReceive insertAfter(PostedReceive previous) {
        PostedReceive blank = blanks.get();
        blank.behind = previous.behind;
        previous.behind = blank;
        return blank;
    }

    /** Takes the filled blank away, for a receive that needs more than to wait in the ring. */
    void withdrawBlank() {
        indexAll();
        post();
        cutHead();
    }

    /** The ring's oldest receive, if it is the one that the message matches; otherwise null. */
    @Nullable
    PostedReceive oldest(long tag, int sender) {
        PostedReceive oldest = head;
        boolean matches = oldest != tail && oldest.accepts(tag, sender);
        return matches && (!anyIndexed || (missed && tag == missedTag && sender == missedSender) || misses(tag, sender))
                ? oldest
                : null;
    }

    private boolean misses(long tag, int sender) {
        missedTag = tag;
        missedSender = sender;
        missed = index.find(tag, sender) == null;
        return missed;
    }

    /** Makes the {@link #oldest} a blank again. */
    void finishOldest() {
        last = head;
        head = head.behind;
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

    private PostedReceive cutHead() {
        PostedReceive oldest = head;
        head = oldest.behind;
        last.behind = head;
        oldest.behind = oldest;
        return oldest;
    }

    private PostedReceive indexOldest() {
        PostedReceive oldest = cutHead();
        index(oldest);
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
        index(receive);
    }

    private void index(PostedReceive receive) {
        index.add(receive);
        anyIndexed = true;
        missed = false;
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
        tail.bytes.clear();
        tail.behind = tail;
        head = tail;
        last = tail;
    }
}
