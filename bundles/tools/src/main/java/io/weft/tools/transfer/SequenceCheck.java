package io.weft.tools.transfer;

import io.weft.tools.support.CommandFailure;
import java.util.HashSet;
import java.util.Set;

/** Counts lost, duplicated and reordered messages from their 32-bit numbers, which may wrap. Not thread-safe. */
final class SequenceCheck {
    static final int MAX_MISSING = 1 << 16;

    private final Set<Integer> missing = new HashSet<>();
    private int next;
    private long duplicated;
    private long reordered;

    /** Returns false for a duplicate. */
    boolean arrived(int number) {
        int ahead = number - next;
        if (ahead < 0) {
            boolean late = missing.remove(number);
            reordered += late ? 1 : 0;
            duplicated += late ? 0 : 1;
            return late;
        }
        if (ahead > MAX_MISSING - missing.size()) {
            throw new CommandFailure("more than " + MAX_MISSING + " messages are missing");
        }
        while (next != number) {
            missing.add(next++);
        }
        next++;
        return true;
    }

    long lost() {
        return missing.size();
    }

    long duplicated() {
        return duplicated;
    }

    long reordered() {
        return reordered;
    }
}
