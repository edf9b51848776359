package io.weft.itests.swap.agent;

import java.util.ArrayList;
import java.util.List;

/** The counts and faults of one side's traffic. Not thread-safe. */
final class Ledger {
    private static final int MOST_NOTES = 32;

    long sent;
    long received;
    long accesses;
    int pending;
    long failed;

    private final List<String> faults = new ArrayList<>();
    private final List<String> errors = new ArrayList<>();

    /** Counts a post, and passes its outcome on. */
    boolean posted(boolean accepted) {
        pending += accepted ? 1 : 0;
        return accepted;
    }

    /** Something that must never happen. */
    void fault(String what) {
        if (faults.size() < MOST_NOTES) {
            faults.add(what);
        }
    }

    /** A failure that was properly reported. */
    void error(String what) {
        if (errors.size() < MOST_NOTES && !errors.contains(what)) {
            errors.add(what);
        }
    }

    Node.Tally tally(boolean posting, boolean stalled) {
        return new Node.Tally(
                posting, stalled, sent, received, accesses, pending, failed, List.copyOf(faults), List.copyOf(errors));
    }
}
