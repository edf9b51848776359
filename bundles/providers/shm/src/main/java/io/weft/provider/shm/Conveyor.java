package io.weft.provider.shm;

import io.weft.spi.Segments;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lets a sender that is polling help with a message that the receiver could read by {@code process_vm_readv}. Two
 * copies at once, through shared memory, take less time than that call, which pins each page.
 *
 * <p>The sender loads the message's chunks from the front. The receiver never waits for it: when none is there, it
 * reads from the back by itself. Neither writes to the other's buffers. Used under the gate.
 *
 * <pre>
 * One direction. Each word has a ticket, new for each message, above a value of 20 bits.
 * 0                 128               256              4 KiB
 * +-----------------+-----------------+----------------+--------+--------+-----
 * | request: the id | chunks unloaded | chunks loaded  | slot 0 | slot 1 | ...
 * +-----------------+-----------------+----------------+--------+--------+-----
 * </pre>
 */
final class Conveyor {
    static final int CHUNK = 32 << 10;

    private static final int LINE_PAIR = 128;
    private static final int REQUEST = 0;
    private static final int UNLOADED = REQUEST + LINE_PAIR;
    private static final int LOADED = UNLOADED + LINE_PAIR;
    private static final int FIRST_SLOT = 4096;
    private static final int SLOTS = 8;

    static final int SIZE = FIRST_SLOT + SLOTS * CHUNK;

    private static final int VALUE_BITS = 20;
    private static final int NO_MESSAGE = (1 << VALUE_BITS) - 1;

    private Conveyor() {}

    private static long word(long ticket, int value) {
        return ticket << VALUE_BITS | value;
    }

    private static long ticket(long word) {
        return word >>> VALUE_BITS;
    }

    private static int value(long word) {
        return (int) word & NO_MESSAGE;
    }

    /** The count in a word, which is 0 until the other side has come to this ticket. */
    private static int count(ByteBuffer shared, int field, long ticket) {
        long word = (long) Segment.WORDS.getAcquire(shared, field);
        return ticket(word) == ticket ? value(word) : 0;
    }

    private static int slot(int chunk) {
        return FIRST_SLOT + (chunk & (SLOTS - 1)) * CHUNK;
    }

    /** The sender's end. */
    static final class Loader {
        private final ByteBuffer shared;
        private final BulkWriter bulk;
        /** By the id of the announcement. */
        private final List<@Nullable Segments> offered = new ArrayList<>();

        private int offers;
        private long ticket;
        private int loaded;

        Loader(ByteBuffer shared) {
            this.shared = shared;
            bulk = new BulkWriter(shared);
        }

        void offer(int id, Segments source) {
            while (offered.size() <= id) {
                offered.add(null);
            }
            offered.set(id, source);
            offers++;
        }

        void withdraw(int id) {
            if (id < offered.size() && offered.set(id, null) != null) {
                offers--;
            }
        }

        boolean hasOffers() {
            return offers > 0;
        }

        /** Fills the slots that are free, and returns how many. */
        int load() {
            int chunks = 0;
            while (offers > 0 && chunks < SLOTS && loadNext()) {
                chunks++;
            }
            return chunks;
        }

        private boolean loadNext() {
            long request = (long) Segment.WORDS.getAcquire(shared, REQUEST);
            int id = value(request);
            Segments source = ticket(request) != 0 && id < offered.size() ? offered.get(id) : null;
            if (source == null) {
                return false;
            } else if (ticket(request) != ticket) {
                ticket = ticket(request);
                loaded = 0;
            }
            long position = (long) loaded * CHUNK;
            if (position >= source.length() || loaded - count(shared, UNLOADED, ticket) >= SLOTS) {
                return false;
            }
            bulk.write(source, (int) position, slot(loaded), (int) Math.min(CHUNK, source.length() - position));
            Segment.WORDS.setRelease(shared, LOADED, word(ticket, ++loaded));
            return true;
        }

        void forget() {
            offered.clear();
            offers = 0;
        }
    }

    /** The receiver's end. */
    static final class Unloader {
        private final ByteBuffer shared;
        private long ticket;
        private int unloaded;

        Unloader(ByteBuffer shared) {
            this.shared = shared;
        }

        /** Asks for the message of an announcement. The sender may overwrite the slots from now on. */
        void request(int id) {
            unloaded = 0;
            Segment.WORDS.setRelease(shared, REQUEST, word(++ticket, id));
        }

        /** Must come before the reply, after which the sender gives the id to another message. */
        void finish() {
            Segment.WORDS.setRelease(shared, REQUEST, word(ticket, NO_MESSAGE));
        }

        /** Copies the next chunk, as far as it lies before the end, and returns how many bytes; 0 if it is not there. */
        int unload(Segments target, int end) {
            if (count(shared, LOADED, ticket) <= unloaded) {
                return 0;
            }
            int position = unloaded * CHUNK;
            int bytes = Math.min(CHUNK, end - position);
            target.copyFrom(position, shared, slot(unloaded), bytes);
            Segment.WORDS.setRelease(shared, UNLOADED, word(ticket, ++unloaded));
            return bytes;
        }
    }
}
