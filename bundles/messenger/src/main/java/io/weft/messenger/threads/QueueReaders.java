package io.weft.messenger.threads;

import io.weft.api.ErrorCode;
import io.weft.api.Spin;
import io.weft.api.WaitSet;
import io.weft.api.WeftException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which thread reads a messenger's queues, so that a quick call wakes no thread on either side. Thread-safe.
 *
 * <ul>
 *   <li>The <i>leader</i> polls, runs quick handlers itself, and sleeps when nothing happens.
 *   <li>The <i>watcher</i> looks once a tick while messages come, and replaces a leader that is stuck in a handler. It
 *       also repairs what {@link Troubles} it is told of.
 *   <li>A <i>caller</i> polls for its own reply or for room, and runs no handler. Meanwhile the leader looks only once a
 *       tick, so a wake-up that is lost to a race costs no more than that.
 * </ul>
 */
public final class QueueReaders {
    private static final Logger LOG = LoggerFactory.getLogger(QueueReaders.class);
    private static final Duration SLEEP = Duration.ofHours(1);
    private static final long TICK_NANOS = 1_000_000;
    private static final long STUCK_NANOS = 200_000;
    /** How long after a message the watcher stays awake, which spares the next message from waking it. */
    private static final long WATCH_NANOS = 10 * TICK_NANOS;
    /** How long after a message the messenger counts as a server, whose queues are never left unread. */
    private static final long SERVING_NANOS = 1000 * TICK_NANOS;
    /** Leaves processors for those who have to answer. */
    private static final int MOST_CALLERS = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);

    private static final int TURNS_BETWEEN_EVENTS = 64;
    private static final int POLLS_IN_PASSING = 16;
    private static final long YIELDING_NANOS = 10_000;

    /** What is polled, by one thread at a time. Each poll is bounded, and returns how much it did. */
    public interface Queues {
        int pollMessages();

        /** Looks at all that is rare. */
        int pollEvents();

        boolean isDrained();
    }

    private final Queues queues;
    private final WaitSet waitSet;
    private final Threads threads;
    private final AtomicBoolean polling = new AtomicBoolean();
    private final AtomicInteger callers = new AtomicInteger();
    private final AtomicInteger unanswered = new AtomicInteger();
    private final Task.Queue quickJobs = new Task.Queue();
    private final Task leading;
    /** The handler that the leader is in. Whoever clears it decides who leads next. */
    private final AtomicReference<@Nullable Task> current = new AtomicReference<>();

    private long currentStartNanos;
    /** Whether the leader has run out of work since its last job. Under load it has not, and so shares the jobs out. */
    private boolean rested;

    private volatile @Nullable Thread restingLeader;
    private volatile @Nullable Thread sleepingWatcher;
    private volatile long lastMessageNanos = System.nanoTime() - SERVING_NANOS;
    private volatile long lastCallerNanos = lastMessageNanos;
    /** When a caller last polled that is likely to come back for the answers that are still out. */
    private volatile long lastRegularNanos = lastMessageNanos;

    private volatile boolean finished;
    /** Guarded by {@link #polling}. */
    private boolean leaderPolls;

    public QueueReaders(Queues queues, WaitSet waitSet, Threads threads) {
        this.queues = queues;
        this.waitSet = waitSet;
        this.threads = threads;
        leading = Task.of(new Lane(threads, Integer.MAX_VALUE, 0), this::lead);
    }

    /** Makes this thread the watcher, until the queues are drained or closed. */
    public void watch(Runnable repair) throws InterruptedException {
        try {
            leading.lane.submit(leading);
            while (!finished) {
                threads.troubles.repairBy(repair);
                Task job = current.get();
                long now = System.nanoTime();
                if (job != null && now - currentStartNanos > STUCK_NANOS && current.compareAndSet(job, null)) {
                    job.stalled();
                    leading.lane.submit(leading);
                }
                if (job != null || now - lastMessageNanos < WATCH_NANOS || threads.troubles.areWaiting()) {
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
        for (int turn = 1; runQuickJobs(); turn++) {
            try {
                if (finished || queues.isDrained()) {
                    for (Task left; (left = quickJobs.poll()) != null; ) {
                        threads.start(left);
                    }
                    finish();
                    return;
                }
                int work = poll(true, false) + quickJobs.size();
                if ((work == 0 || turn % TURNS_BETWEEN_EVENTS == 0) && work + poll(true, true) == 0) {
                    rested = true;
                    rest();
                }
            } catch (Throwable fault) {
                threads.troubles.report(fault);
                if (fault instanceof WeftException refused && refused.code() == ErrorCode.CLOSED) {
                    // The queues were closed under the messenger, as when core stops.
                    finish();
                } else {
                    LockSupport.parkNanos(Troubles.PAUSE_NANOS);
                }
            }
        }
    }

    private void finish() {
        finished = true;
        LockSupport.unpark(sleepingWatcher);
    }

    private int poll(boolean asLeader, boolean events) {
        if (polling.get() || !polling.compareAndSet(false, true)) {
            Thread.onSpinWait();
            return 0;
        }
        try {
            leaderPolls = asLeader;
            return events ? queues.pollEvents() : queues.pollMessages();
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
        return callers.get() == 0
                && ((unanswered.get() > 0 && now - lastRegularNanos > TICK_NANOS)
                        || now - lastMessageNanos < SERVING_NANOS);
    }

    /** Returns whether this thread still leads. */
    private boolean runQuickJobs() {
        Task job;
        for (int left = quickJobs.size(); left > 0 && (job = quickJobs.poll()) != null; left--) {
            long now = System.nanoTime();
            lastMessageNanos = now;
            Pace pace = job.pace();
            boolean alone = rested && quickJobs.size() == 0;
            rested = false;
            if (pace == null || !pace.isQuick(alone)) {
                threads.start(job);
                continue;
            }
            currentStartNanos = now;
            current.set(job);
            LockSupport.unpark(sleepingWatcher);
            job.lane.perform(job);
            if (!current.compareAndSet(job, null)) {
                job.lane.drain(job.lane.next());
                return false;
            }
            Task heir = job.lane.next();
            if (heir != null) {
                quickJobs.add(heir);
            }
        }
        return true;
    }

    /** From within a poll: has a task run that has a place in its lane. */
    public void dispatch(Task placed) {
        if (leaderPolls) {
            quickJobs.add(placed);
        } else {
            lastMessageNanos = System.nanoTime();
            threads.start(placed);
        }
    }

    /** Whether the watcher would tell that task if it stalled. */
    public boolean watches(Task task) {
        return current.get() == task;
    }

    /** Counts the peers from which something is awaited. */
    public void expect(int more) {
        unanswered.addAndGet(more);
    }

    /** After a message whose sender has not begun to poll for the answer. */
    public void sentAt(long nanos) {
        if (nanos - lastRegularNanos > TICK_NANOS && callers.get() == 0) {
            LockSupport.unpark(restingLeader);
        }
    }

    /** Somebody relies on the leader from now on. */
    public void rouseLeader() {
        lastRegularNanos = System.nanoTime() - SERVING_NANOS;
        if (callers.get() == 0) {
            LockSupport.unpark(restingLeader);
        }
    }

    /** Polls as a caller, for what has come already. A sender in a burst does so, and keeps the leader off its core. */
    public void pollInPassing() {
        try {
            for (int polls = 0; polls < POLLS_IN_PASSING && poll(false, false) > 0; polls++) {
                // Each takes one peer's messages.
            }
        } catch (WeftException | OutOfMemoryError broken) {
            wakeUp();
        }
        long now = System.nanoTime();
        lastCallerNanos = now;
        lastRegularNanos = now;
    }

    /**
     * Polls as a caller, until the condition holds or its time to spin is over, and returns whether it holds.
     *
     * @param expectedNanos how long the peer is sure to be busy
     * @param regular whether this thread, if it succeeds, is likely to poll for its next messages too
     */
    public boolean pollFor(BooleanSupplier condition, Spin spin, long expectedNanos, boolean regular) {
        if (callers.get() >= MOST_CALLERS) {
            rouseLeader();
            return false;
        }
        callers.incrementAndGet();
        long start = System.nanoTime();
        long now = start;
        boolean over = false;
        try {
            for (int polls = 1; !over; polls++) {
                poll(false, false);
                over = condition.getAsBoolean();
                if (!over && polls % POLLS_IN_PASSING == 0) {
                    now = System.nanoTime();
                    // While the peer is busy this thread yields, and does not count the time.
                    if (!spin.goesOn(Math.max(now - start - expectedNanos, Math.min(now - start, YIELDING_NANOS)))) {
                        break;
                    }
                }
            }
            spin.ended(now - start - expectedNanos);
        } catch (WeftException | OutOfMemoryError broken) {
            // The leader meets it too, and takes over what this poll left unfinished.
            wakeUp();
        } finally {
            lastCallerNanos = now;
            lastRegularNanos = over && regular ? now : now - SERVING_NANOS;
            callers.decrementAndGet();
            if (isLeaderNeeded(now)) {
                wakeUp();
            }
        }
        return over;
    }

    /** Has the leader look at everything again. */
    public void wakeUp() {
        LockSupport.unpark(restingLeader);
        waitSet.wakeUp();
    }
}
