package io.weft.messenger.internal;

import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Completes one peer's futures, and so runs their stages, in the order given. Thread-safe.
 *
 * <p>A fork-join pool needs help with both ends of that: it keeps no order between tasks from different threads, and on
 * Java 17 its shutdown can cancel a task that was just submitted.
 */
final class Stages implements Executor {
    private final ExecutorService pool;
    /** The peer's window bounds it. */
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    /** The tasks that have not returned, and one more until {@link #finish}. */
    private final AtomicInteger holds = new AtomicInteger(1);

    Stages(ExecutorService pool) {
        this.pool = pool;
    }

    @Override
    public void execute(Runnable task) {
        holds.incrementAndGet();
        tasks.add(task);
        pool.execute(this::runNext);
    }

    private void runNext() {
        try {
            Objects.requireNonNull(tasks.poll()).run();
        } finally {
            release();
        }
    }

    /** Called once, after the last task was given. */
    void finish() {
        release();
    }

    private void release() {
        if (holds.decrementAndGet() == 0) {
            pool.shutdown();
        }
    }

    boolean isFinished() {
        return holds.get() == 0;
    }

    void awaitFinished(long deadlineNanos) throws InterruptedException {
        pool.awaitTermination(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
    }
}
