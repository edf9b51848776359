package io.weft.messenger.internal;

import io.weft.api.WaitSet;
import io.weft.api.WeftException;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which thread reads a messenger's queues, so that a quick call wakes no thread on either side. Thread-safe.
 *
 * <ul>
 *   <li>The <i>leader</i> polls, runs quick handlers itself, and sleeps when nothing happens.
 *   <li>The <i>watcher</i> looks once a tick while messages come, and replaces a leader that is stuck in a handler.
 *   <li>A <i>caller</i> polls for its own reply, and runs no handler. Meanwhile the leader looks only once a tick, so a
 *       wake-up that is lost to a race costs no more than that.
 * </ul>
 */
final class Poller {
    private static final Logger LOG = LoggerFactory.getLogger(Poller.class);
    private static final Duration SLEEP = Duration.ofHours(1);
    private static final long TICK_NANOS = 1_000_000;
    private static final long STUCK_NANOS = 200_000;
    /** How long after a message the watcher stays awake, which spares the next message from waking it. */
    private static final long WATCH_NANOS = 10 * TICK_NANOS;
    /** How long after a message the messenger counts as a server, whose queues are never left unread. */
    private static final long SERVING_NANOS = 1000 * TICK_NANOS;
    /** Leaves processors for those who have to answer. */
    private static final int MOST_CALLERS = Runtime.getRuntime().availableProcessors() / 2;

    private static final int TURNS_BETWEEN_EVENTS = 64;

    /** What is polled. Each poll is bounded, and returns how much it did. */
    interface Queues {
        /** Called by one thread at a time. */
        int pollCompletions();

        /** Called by the leader alone. */
        int pollEvents();

        boolean isDrained();
    }

    /** A task that has a place in its lane. */
    private record Job(Lane lane, Pace pace, Runnable task) {}

    private record Run(Pace pace, long startNanos) {}

    private final Queues queues;
    private final WaitSet waitSet;
    private final Threads threads;
    private final AtomicBoolean polling = new AtomicBoolean();
    private final AtomicInteger callers = new AtomicInteger();
    private final AtomicInteger unanswered = new AtomicInteger();
    private final Queue<Job> quickJobs = new ConcurrentLinkedQueue<>();
    /** The handler that the leader is in. Whoever clears it decides who leads next. */
    private final AtomicReference<@Nullable Run> current = new AtomicReference<>();

    private volatile @Nullable Thread restingLeader;
    private volatile @Nullable Thread sleepingWatcher;
    private volatile long lastMessageNanos = System.nanoTime() - SERVING_NANOS;
    private volatile long lastCallerNanos = lastMessageNanos;
    private volatile boolean finished;
    /** Guarded by {@link #polling}. */
    private boolean leaderPolls;

    Poller(Queues queues, WaitSet waitSet, Threads threads) {
        this.queues = queues;
        this.waitSet = waitSet;
        this.threads = threads;
    }

    /** Makes this thread the watcher, until the queues are drained or broken. */
    void watch() throws InterruptedException {
        try {
            threads.forHandlers(this::lead);
            while (!finished) {
                Run run = current.get();
                long now = System.nanoTime();
                if (run != null && now - run.startNanos > STUCK_NANOS && current.compareAndSet(run, null)) {
                    run.pace.stalled();
                    threads.forHandlers(this::lead);
                }
                if (run != null || now - lastMessageNanos < WATCH_NANOS) {
                    LockSupport.parkNanos(TICK_NANOS);
                } else {
                    sleep();
                }
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
            }
        } finally {
            finished = true;
        }
    }

    private void sleep() {
        sleepingWatcher = Thread.currentThread();
        if (current.get() == null && !finished) {
            LockSupport.park();
        }
        sleepingWatcher = null;
    }

    private void lead() {
        try {
            for (int turn = 1; runQuickJobs(); turn++) {
                if (finished || queues.isDrained()) {
                    finish();
                    return;
                }
                int work = poll(true);
                if ((work == 0 || turn % TURNS_BETWEEN_EVENTS == 0) && work + queues.pollEvents() == 0) {
                    rest();
                }
            }
        } catch (RuntimeException | Error fault) {
            LOG.error("The messenger stops, since it cannot make progress", fault);
            finish();
        }
    }

    private void finish() {
        finished = true;
        LockSupport.unpark(sleepingWatcher);
    }

    private int poll(boolean asLeader) {
        if (polling.get() || !polling.compareAndSet(false, true)) {
            Thread.onSpinWait();
            return 0;
        }
        try {
            leaderPolls = asLeader;
            return queues.pollCompletions();
        } finally {
            polling.setRelease(false);
        }
    }

    private void rest() {
        try {
            long now = System.nanoTime();
            if (callers.get() == 0 && now - lastCallerNanos > TICK_NANOS) {
                waitSet.await(SLEEP);
                return;
            }
            restingLeader = Thread.currentThread();
            boolean needed = isLeaderNeeded(now);
            if (!needed && !Thread.interrupted()) {
                LockSupport.parkNanos(TICK_NANOS);
            }
            restingLeader = null;
            if (needed) {
                waitSet.await(SLEEP);
            }
        } catch (InterruptedException stray) {
            LOG.debug("An interrupt came after its handler had returned", stray);
        }
    }

    /** If not, a caller is polling, or nothing is expected before the last one comes back with its next call. */
    private boolean isLeaderNeeded(long now) {
        return callers.get() == 0 && (unanswered.get() > 0 || now - lastMessageNanos < SERVING_NANOS);
    }

    /** Returns whether this thread still leads. */
    private boolean runQuickJobs() {
        for (Job job; (job = quickJobs.poll()) != null; ) {
            if (!job.pace.isQuick()) {
                job.lane.start(job.task);
                continue;
            }
            var run = new Run(job.pace, System.nanoTime());
            Thread.interrupted();
            current.set(run);
            LockSupport.unpark(sleepingWatcher);
            job.task.run();
            if (!current.compareAndSet(run, null)) {
                job.lane.drain(job.lane.next());
                return false;
            }
            Runnable heir = job.lane.next();
            if (heir != null) {
                job.lane.start(heir);
            }
        }
        return true;
    }

    /** From within a poll: has a task run that has a place in its lane. It has no pace if it is known to be slow. */
    void dispatch(Lane lane, @Nullable Pace pace, Runnable task) {
        lastMessageNanos = System.nanoTime();
        if (leaderPolls && pace != null && pace.isQuick()) {
            quickJobs.add(new Job(lane, pace, task));
        } else {
            lane.start(task);
        }
    }

    /** Counts the messages that wait for answers, of all peers. */
    void expect(int more) {
        unanswered.addAndGet(more);
    }

    /** After a message whose sender will not poll for the answer. */
    void rouseLeader() {
        if (callers.get() == 0) {
            LockSupport.unpark(restingLeader);
        }
    }

    /** Polls as a caller, until the call is over or the patience is. */
    void pollFor(Call call, Patience patience) {
        long nanos = callers.get() < MOST_CALLERS ? patience.nextNanos() : 0;
        if (nanos == 0) {
            rouseLeader();
            return;
        }
        callers.incrementAndGet();
        long start = System.nanoTime();
        long now = start;
        try {
            while (now - start < nanos && !call.isOver()) {
                poll(false);
                now = System.nanoTime();
            }
            patience.polled(call.isOver());
        } catch (WeftException broken) {
            LOG.debug("The queues are closed, so the call is about to fail", broken);
        } finally {
            lastCallerNanos = now;
            callers.decrementAndGet();
            if (isLeaderNeeded(now)) {
                wakeUp();
            }
        }
    }

    /** Has the leader look at everything again. */
    void wakeUp() {
        LockSupport.unpark(restingLeader);
        waitSet.wakeUp();
    }
}
