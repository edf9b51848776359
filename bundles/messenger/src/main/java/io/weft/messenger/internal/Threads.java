package io.weft.messenger.internal;

import io.weft.api.Address;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One messenger's threads besides its watcher. They start on demand and end when idle. Thread-safe. */
final class Threads {
    private static final long IDLE_SECONDS = 5;
    private static final int MOST_NESTED_WAITS = 64;

    private interface Owned {
        Threads owner();
    }

    private final class Worker extends Thread implements Owned {
        Worker(Runnable task, String name) {
            // Any caller may be the one that starts it, and must leave nothing of its own in it.
            super(null, task, name, 0, false);
            setDaemon(true);
            setContextClassLoader(openersLoader);
        }

        @Override
        public Threads owner() {
            return Threads.this;
        }
    }

    private final class FutureWorker extends ForkJoinWorkerThread implements Owned {
        FutureWorker(ForkJoinPool pool, String name) {
            super(pool);
            setName(name);
        }

        @Override
        public Threads owner() {
            return Threads.this;
        }
    }

    private final @Nullable ClassLoader openersLoader = Thread.currentThread().getContextClassLoader();
    private final ScheduledThreadPoolExecutor timer =
            new ScheduledThreadPoolExecutor(1, task -> new Worker(task, "weft-messenger-timer"));
    private final ExecutorService spare = pool("weft-messenger-spare");
    private final ExecutorService handlers = pool("weft-handler");
    private volatile boolean stopped;

    Threads() {
        timer.setRemoveOnCancelPolicy(true);
        timer.setKeepAliveTime(IDLE_SECONDS, TimeUnit.SECONDS);
        timer.allowCoreThreadTimeOut(true);
    }

    /** It reuses the thread that rested last, whose caches are warm. */
    private ExecutorService pool(String name) {
        return new ThreadPoolExecutor(
                0,
                Integer.MAX_VALUE,
                IDLE_SECONDS,
                TimeUnit.SECONDS,
                new SynchronousQueue<>(),
                task -> new Worker(task, name));
    }

    /** Runs a task that may call handlers. The lanes bound their number. */
    void forHandlers(Runnable task) {
        handlers.execute(task);
    }

    /** Gives the handlers until the deadline, then interrupts them and drops those that wait. */
    void stopHandlers(long deadlineNanos) throws InterruptedException {
        handlers.shutdown();
        try {
            handlers.awaitTermination(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS);
        } finally {
            stopped = true;
            handlers.shutdownNow();
        }
    }

    boolean isStopped() {
        return stopped;
    }

    /** Completes one peer's futures. A stage that waits for another future gets a stand-in, so it cannot deadlock. */
    ExecutorService forFutures(Address peer) {
        return new ForkJoinPool(
                1,
                pool -> new FutureWorker(pool, "weft-futures " + peer),
                null,
                true,
                0,
                MOST_NESTED_WAITS,
                1,
                null,
                IDLE_SECONDS,
                TimeUnit.SECONDS);
    }

    /** Runs a short task of the messenger's own, later. */
    ScheduledFuture<?> after(Duration delay, Runnable task) {
        return timer.schedule(task, TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
    }

    /** Runs a task that may block, of which each peer has at most two. */
    void aside(Runnable task) {
        spare.execute(task);
    }

    boolean includeCurrent() {
        return Thread.currentThread() instanceof Owned owned && owned.owner() == this;
    }

    void shutdown() {
        timer.shutdownNow();
        spare.shutdown();
        handlers.shutdown();
    }
}
