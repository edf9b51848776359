package io.weft.core;

import static io.weft.core.RowTable.NONE;

import java.util.Arrays;

/**
 * Circular lists of a {@link RowTable}'s rows. A row can be in one list of each kind at a time, and a list is known by
 * its first row, or {@link RowTable#NONE}. Used under the gate.
 */
final class RowLists {
    private static final int NEXT = 0;
    private static final int PREVIOUS = 1;

    private final int kinds;
    private int[] links = {};

    RowLists(int kinds) {
        this.kinds = kinds;
    }

    private int at(int kind, int row) {
        return 2 * (row * kinds + kind);
    }

    /** Returns the list's first row. */
    int append(int kind, int first, int row) {
        int at = at(kind, row);
        if (at >= links.length) {
            links = Arrays.copyOf(links, at(0, 2 * Integer.highestOneBit(row | 1)));
        }
        if (first == NONE) {
            links[at + NEXT] = row;
            links[at + PREVIOUS] = row;
            return row;
        }
        int last = links[at(kind, first) + PREVIOUS];
        links[at + NEXT] = first;
        links[at + PREVIOUS] = last;
        links[at(kind, last) + NEXT] = row;
        links[at(kind, first) + PREVIOUS] = row;
        return first;
    }

    /** Returns the list's first row. */
    int remove(int kind, int first, int row) {
        int next = links[at(kind, row) + NEXT];
        if (next == row) {
            return NONE;
        }
        int previous = links[at(kind, row) + PREVIOUS];
        links[at(kind, previous) + NEXT] = next;
        links[at(kind, next) + PREVIOUS] = previous;
        return row == first ? next : first;
    }

    /** {@link RowTable#NONE} after the last. */
    int next(int kind, int first, int row) {
        int next = links[at(kind, row) + NEXT];
        return next == first ? NONE : next;
    }
}
