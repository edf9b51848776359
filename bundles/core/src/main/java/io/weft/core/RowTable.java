package io.weft.core;

import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Numbered rows, each of a few words and one reference, that can be filed under a hash. Those with one hash keep the
 * order in which they were filed. Used under the gate.
 *
 * <p>It is all flat arrays, because among many entries a lookup costs what its cache misses cost: here one for the slot
 * and one for the row, where linked objects take one after another.
 */
final class RowTable {
    static final int NONE = -1;
    /** So many entries stay in the cache as objects, and gain nothing by being packed into their rows. */
    static final int FEW = 1024;

    private static final long EMPTY = NONE;
    private static final int NEIGHBOUR_BITS = 3;
    /** Marks a slot whose rows are in a list. A lone row is in none, which spares a cache miss. */
    private static final int LISTED = 1 << 30;

    private final int width;
    private final RowLists sameHash = new RowLists(1);

    private long[] words = {};
    private @Nullable Object[] items = {};
    private int made;
    /** Free rows are chained through their first words. */
    private int free = NONE;

    /** A hash above the first of its rows, probed linearly, and at most half full. */
    private long[] slots = {EMPTY};

    private int hashes;

    /** The width is at least one word. */
    RowTable(int width) {
        this.width = width;
    }

    /** A few neighbouring keys, which applications favour, share a cache line; all else is scattered. */
    static int hash(long key) {
        long mixed = (key >>> NEIGHBOUR_BITS) * 0x9E3779B97F4A7C15L;
        return (int) key + (int) (((mixed ^ mixed >>> 32) * 0x9E3779B97F4A7C15L) >>> 32);
    }

    int capacity() {
        return items.length;
    }

    /** A row that is not filed, and whose words are stale. */
    int add(Object item) {
        int row = free;
        if (row != NONE) {
            free = (int) get(row, 0);
        } else {
            if (made == items.length) {
                int rows = Math.max(1, 2 * made);
                words = Arrays.copyOf(words, Math.multiplyExact(rows, width));
                items = Arrays.copyOf(items, rows);
            }
            row = made++;
        }
        items[row] = item;
        return row;
    }

    /** Frees a row that is not filed. */
    void remove(int row) {
        items[row] = null;
        set(row, 0, free);
        free = row;
    }

    long get(int row, int word) {
        return words[row * width + word];
    }

    void set(int row, int word, long value) {
        words[row * width + word] = value;
    }

    /** Two numbers as one word. */
    static long pair(int high, int low) {
        return (long) high << Integer.SIZE | Integer.toUnsignedLong(low);
    }

    static int high(long pair) {
        return (int) (pair >>> Integer.SIZE);
    }

    static int low(long pair) {
        return (int) pair;
    }

    Object item(int row) {
        return Objects.requireNonNull(items[row]);
    }

    void replace(int row, Object item) {
        items[row] = item;
    }

    IntStream rows() {
        return IntStream.range(0, made).filter(row -> items[row] != null);
    }

    /** The oldest row with this hash, or {@link #NONE}. */
    int first(int hash) {
        long entry = slots[slotOf(hash)];
        return entry == EMPTY ? NONE : low(entry) & ~LISTED;
    }

    /** The next row with this hash, or {@link #NONE}. */
    int next(int hash, int row) {
        int first = low(slots[slotOf(hash)]);
        return (first & LISTED) == 0 ? NONE : sameHash.next(0, first & ~LISTED, row);
    }

    void file(int row, int hash) {
        if (2 * hashes + 2 > slots.length) {
            spread();
        }
        int slot = slotOf(hash);
        int first = low(slots[slot]);
        if (first == NONE) {
            hashes++;
            slots[slot] = pair(hash, row);
        } else {
            int list = (first & LISTED) == 0 ? sameHash.append(0, NONE, first) : first & ~LISTED;
            slots[slot] = pair(hash, sameHash.append(0, list, row) | LISTED);
        }
    }

    void unfile(int row, int hash) {
        int slot = slotOf(hash);
        int first = low(slots[slot]);
        int rest = (first & LISTED) == 0 ? NONE : sameHash.remove(0, first & ~LISTED, row);
        if (rest == NONE) {
            hashes--;
            closeGap(slot);
        } else {
            slots[slot] = pair(hash, rest | LISTED);
        }
    }

    /** The slot that has the hash, or else the empty one that would. */
    private int slotOf(int hash) {
        int mask = slots.length - 1;
        int slot = hash & mask;
        while (slots[slot] != EMPTY && high(slots[slot]) != hash) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    /** Moves back every slot that a probe would no longer reach. */
    private void closeGap(int emptied) {
        int mask = slots.length - 1;
        int gap = emptied;
        for (int slot = (gap + 1) & mask; slots[slot] != EMPTY; slot = (slot + 1) & mask) {
            if (((slot - high(slots[slot])) & mask) >= ((slot - gap) & mask)) {
                slots[gap] = slots[slot];
                gap = slot;
            }
        }
        slots[gap] = EMPTY;
    }

    private void spread() {
        long[] old = slots;
        long[] wider = new long[2 * old.length];
        Arrays.fill(wider, EMPTY);
        slots = wider;
        for (long entry : old) {
            if (entry != EMPTY) {
                slots[slotOf(high(entry))] = entry;
            }
        }
    }
}
