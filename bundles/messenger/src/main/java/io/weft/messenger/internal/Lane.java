package io.weft.messenger.internal;

import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Places for so many tasks to run at once, and a queue for more. It has no thread of its own. Thread-safe. */
final class Lane {
    enum Entry {
        /** The task has a place, and whoever entered it must have it run. */
        PLACED,
        QUEUED,
        REFUSED
    }

    private final Threads threads;
    private final int mostRunning;
    private final int mostWaiting;
    private final ArrayDeque<Runnable> waiting = new ArrayDeque<>(2);
    private int running;

    Lane(Threads threads, int mostRunning, int mostWaiting) {
        this.threads = threads;
        this.mostRunning = mostRunning;
        this.mostWaiting = mostWaiting;
    }

    synchronized Entry enter(Runnable task) {
        if (running < mostRunning) {
            running++;
            return Entry.PLACED;
        }
        return waiting.size() < mostWaiting && waiting.add(task) ? Entry.QUEUED : Entry.REFUSED;
    }

    /** After a task: the one that inherits its place, if any waits. */
    synchronized @Nullable Runnable next() {
        if (waiting.isEmpty()) {
            running--;
        }
        return waiting.poll();
    }

    /** Runs a task that has a place, and its heirs, on another thread. */
    void start(Runnable placed) {
        try {
            threads.forHandlers(() -> drain(placed));
        } catch (OutOfMemoryError noThread) {
            synchronized (this) {
                running--;
            }
            throw noThread;
        }
    }

    /** Runs a task that has a place, and its heirs, on this thread. */
    void drain(@Nullable Runnable placed) {
        for (Runnable task = placed; task != null; task = next()) {
            // One task's interrupt is not meant for the next.
            Thread.interrupted();
            if (threads.isStopped()) {
                return;
            }
            task.run();
        }
    }

    synchronized boolean isIdle() {
        return running == 0;
    }

    @Override
    public String toString() {
        return mostRunning + " running and " + mostWaiting + " waiting";
    }
}
