package io.weft.core.progress;

import io.weft.spi.Timer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A domain's timers, in a binary heap that each knows its place in. */
final class Timers {
    final class Entry implements Timer {
        final Scope scope;
        final Runnable action;
        private long deadline;
        private int index = -1;

        Entry(Scope scope, Runnable action) {
            this.scope = scope;
            this.action = action;
        }

        @Override
        public void schedule(long delayNanos) {
            cancel();
            if (scope.isClosed()) {
                return;
            }
            deadline = Clock.now() + Math.min(delayNanos, Clock.NEVER / 2);
            heap.add(this);
            settle(this, heap.size() - 1);
            // An earlier timer may be overdue, which the driver sees only at its next tick.
            if (index == 0 || delayNanos <= 0) {
                progress.deadlineAdvanced(deadline, delayNanos <= 0);
            }
        }

        @Override
        public boolean isScheduled() {
            return index >= 0;
        }

        @Override
        public void cancel() {
            if (index >= 0) {
                Entry last = heap.remove(heap.size() - 1);
                if (last != this) {
                    settle(last, index);
                }
                index = -1;
            }
        }
    }

    private final Progress progress;
    private final List<Entry> heap = new ArrayList<>();

    Timers(Progress progress) {
        this.progress = progress;
    }

    long nextDeadline() {
        return heap.isEmpty() ? Clock.NEVER : heap.get(0).deadline;
    }

    /** Takes a timer that is due; null if none is. */
    @Nullable
    Entry takeDue(long now) {
        if (nextDeadline() > now) {
            return null;
        }
        Entry due = heap.get(0);
        due.cancel();
        return due;
    }

    void cancelAll(Scope scope) {
        heap.stream().filter(entry -> entry.scope == scope).toList().forEach(Entry::cancel);
    }

    private void settle(Entry entry, int start) {
        int at = start;
        while (at > 0 && heap.get((at - 1) / 2).deadline > entry.deadline) {
            place(heap.get((at - 1) / 2), at);
            at = (at - 1) / 2;
        }
        for (int child = 2 * at + 1; at >= start && child < heap.size(); child = 2 * at + 1) {
            if (child + 1 < heap.size() && heap.get(child + 1).deadline < heap.get(child).deadline) {
                child++;
            }
            if (heap.get(child).deadline >= entry.deadline) {
                break;
            }
            place(heap.get(child), at);
            at = child;
        }
        place(entry, at);
    }

    private void place(Entry entry, int at) {
        heap.set(at, entry);
        entry.index = at;
    }
}
