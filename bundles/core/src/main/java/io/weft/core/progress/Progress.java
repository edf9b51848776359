package io.weft.core.progress;

import io.weft.api.Spin;
import io.weft.spi.Source;
import io.weft.spi.Timer;
import io.weft.spi.Watch;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.channels.SelectableChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One domain's gate, sources and timers. Any thread may enter; all else is for the one that has.
 *
 * <p>A poll reads no clock and makes no system call of its own. The {@link Driver} watches the clock and the channels,
 * and raises one flag when a poll has something to attend to.
 */
public final class Progress {
    private static final VarHandle POLLS = Handles.field(MethodHandles.lookup(), "polls", int.class);
    private static final int DEEPEST_CAUSE = 8;
    private static final long TICK_NANOS = 1_000_000;
    private static final long DRIVER_SPIN_NANOS = 30_000;
    private static final long DRIVER_NAP_NANOS = 20_000;

    /** For any thread that waits on this domain alone. */
    final Spin spin = new Spin();

    private final Driver driver;
    private final HeapReserve heap;
    private final Gate gate = new Gate();
    private final Timers timers = new Timers(this);
    private final HotSources sources;
    private final List<Sleeper> sleepers = new ArrayList<>();

    private @Nullable Sleeper spareSleeper;
    private @Nullable Scope starved;
    private boolean registered;
    private int polls;

    // Shared with the driver, which reads them outside the gate.
    private volatile boolean attention;
    private volatile boolean sweepDue;
    private volatile boolean asleep = true;
    private volatile boolean awaited;
    private volatile long deadline = Clock.NEVER;
    private volatile int pollsSeen;

    // The driver's own.
    private long lastTick;
    private long lastDriverWork;
    private long shutOutSince = Clock.NEVER;
    private boolean driven;

    public Progress(Driver driver) {
        this.driver = driver;
        heap = driver.heap;
        sources = new HotSources(this, driver);
    }

    public void enter() {
        gate.enter();
    }

    /** Enters for an action. Not for the data path, since a lambda may allocate. */
    public <T extends @Nullable Object> T call(Supplier<T> action) {
        enter();
        try {
            return action.get();
        } finally {
            leave();
        }
    }

    public void run(Runnable action) {
        enter();
        runAndLeave(action);
    }

    /** Enters before all who are waiting. */
    public void runFirst(Runnable action) {
        gate.enterFirst();
        runAndLeave(action);
    }

    private void runAndLeave(Runnable action) {
        try {
            action.run();
        } finally {
            leave();
        }
    }

    public void leave() {
        try {
            if (awaited) {
                wakeSleepers();
            }
        } finally {
            gate.leave();
        }
    }

    private void wakeSleepers() {
        for (int i = sleepers.size() - 1; i >= 0; i--) {
            if (sleepers.get(i).wakeIfReady()) {
                sleepers.remove(i);
            }
        }
        awaited = !sleepers.isEmpty();
    }

    public Watch watch(Scope scope, Source source, Source.Cost cost, @Nullable SelectableChannel channel) {
        return sources.watch(scope, source, cost, channel);
    }

    public Timer timer(Scope scope, Runnable action) {
        return timers.new Entry(scope, action);
    }

    /** Ends whatever a scope left behind. */
    public void release(Scope scope) {
        sources.closeAll(scope);
        timers.cancelAll(scope);
        if (registered && sources.isEmpty() && timers.nextDeadline() == Clock.NEVER) {
            registered = false;
            asleep = true;
            driver.remove(this);
        }
    }

    /** One turn on behalf of the application. Returns how much was done. */
    public int poll() {
        POLLS.setOpaque(this, polls + 1);
        if (asleep) {
            sources.heatLastBusy();
        }
        return turn();
    }

    private int turn() {
        if (!heap.isAvailable()) {
            return 0;
        } else if (!attention) {
            return pollSources();
        }
        int fired = attend();
        return starved != null ? fired : fired + pollSources();
    }

    /** What a source puts off with a timer of no delay is done in the same turn: the next may be far off. */
    private int pollSources() {
        int work = sources.pollAll();
        return work > 0 && attention && starved == null ? work + attend() : work;
    }

    /** A shortage of memory is no fault of the provider's, and nothing can be cleaned up while it lasts. */
    void failed(Scope scope, Throwable fault) {
        if (isShortage(fault)) {
            starved = scope;
            attention = true;
        } else {
            scope.broke(fault);
        }
    }

    /** The JDK wraps it at times, as when it cannot make a digest. */
    private static boolean isShortage(Throwable fault) {
        Throwable cause = fault;
        for (int depth = 0; depth < DEEPEST_CAUSE && cause != null; depth++, cause = cause.getCause()) {
            if (cause instanceof OutOfMemoryError) {
                return true;
            }
        }
        return false;
    }

    private int attend() {
        if (starved != null) {
            starved.starved();
            starved = null;
        }
        attention = false;
        sources.heatSignalled();
        if (sweepDue) {
            sweepDue = false;
            sources.sweep();
        }
        int fired = 0;
        long now = Clock.now();
        for (Timers.Entry due; (due = timers.takeDue(now)) != null; fired++) {
            try {
                due.action.run();
            } catch (Throwable fault) {
                failed(due.scope, fault);
                if (starved != null) {
                    due.schedule(TICK_NANOS);
                    break;
                }
            }
        }
        deadline = timers.nextDeadline();
        return fired;
    }

    /** Returns whether every source is cold, so that only the driver's selector or clock can bring work. */
    private boolean fallAsleep() {
        asleep = sources.coolAll() && !attention;
        return asleep;
    }

    /** A source has become hot. */
    void wakeUp() {
        if (asleep) {
            asleep = false;
            alertDriver();
        }
    }

    void deadlineAdvanced(long time, boolean due) {
        if (due) {
            attention = true;
        }
        if (time < deadline) {
            deadline = time;
            if (asleep) {
                alertDriver();
            }
        }
    }

    private void alertDriver() {
        if (!registered) {
            registered = true;
            driver.add(this);
        }
        driver.wake();
    }

    /** From any thread. */
    void needsAttention() {
        attention = true;
    }

    /** From outside the gate. This thread is about to park, so from now on the driver answers for this domain. */
    public Sleeper addSleeper(Awaited condition) {
        enter();
        try {
            Sleeper sleeper = spareSleeper != null ? spareSleeper : new Sleeper();
            spareSleeper = null;
            sleeper.start(condition);
            sleepers.add(sleeper);
            awaited = true;
            pollsSeen = polls;
            if (!fallAsleep()) {
                alertDriver();
            }
            return sleeper;
        } finally {
            leave();
        }
    }

    /** From outside the gate. */
    public void removeSleeper(Sleeper sleeper) {
        enter();
        sleepers.remove(sleeper);
        awaited = !sleepers.isEmpty();
        sleeper.finish();
        spareSleeper = sleeper;
        leave();
    }

    /** The driver's visit, outside the gate. Returns the time of the next one, unless something happens first. */
    long tend(long now) {
        if (gate.wantsBarrier()) {
            driver.prepareBarrier();
        }
        long due = deadline;
        if (due <= now) {
            attention = true;
        }
        if (asleep) {
            lastTick = now;
            if (!attention) {
                return due;
            }
        } else {
            int seen = (int) POLLS.getOpaque(this);
            boolean polled = seen != pollsSeen;
            driven = !polled && (driven || awaited);
            if (!driven && now - lastTick < TICK_NANOS) {
                return lastTick + TICK_NANOS;
            }
            lastTick = now;
            if (polled) {
                pollsSeen = seen;
                if (sources.hotCount() > 1) {
                    sweepDue = true;
                    attention = true;
                }
                return now + TICK_NANOS;
            }
        }
        if (!gate.enterWithoutWaiting()) {
            return comeBack(now);
        }
        shutOutSince = Clock.NEVER;
        try {
            return drive(now);
        } finally {
            leave();
        }
    }

    /** Most holders leave within microseconds, and a sleeper waits for the driver; one that stays is tried once a tick. */
    private long comeBack(long now) {
        shutOutSince = Math.min(shutOutSince, now);
        if (now - shutOutSince > TICK_NANOS) {
            return now + TICK_NANOS;
        }
        // The holder may need this very core.
        LockSupport.parkNanos(DRIVER_NAP_NANOS);
        driven = !asleep;
        return now;
    }

    private long drive(long now) {
        pollsSeen = polls;
        driven = true;
        boolean wasAwaited = awaited;
        if (turn() > 0) {
            lastDriverWork = now;
            wakeSleepers();
            // A thread that was just woken polls for itself, and may need this very core.
            driven = !wasAwaited || awaited;
            return driven ? now : Math.min(deadline, now + TICK_NANOS);
        }
        if (now - lastDriverWork < DRIVER_SPIN_NANOS) {
            return now;
        }
        if (fallAsleep()) {
            driven = false;
            return deadline;
        }
        // Work came while arming, or a source has no way to be woken and is looked at once a tick.
        return now - lastDriverWork < TICK_NANOS || turn() > 0 ? now : now + TICK_NANOS;
    }
}
