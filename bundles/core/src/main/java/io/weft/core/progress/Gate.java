package io.weft.core.progress;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A domain's lock: one compare-and-set to enter and a plain store to leave. Contenders spin, then queue fairly; a swap
 * goes before them all. Not reentrant. Thread-safe.
 */
final class Gate {
    private static final VarHandle HELD = Handles.field(MethodHandles.lookup(), "held", boolean.class);
    private static final int SPINS = 100;
    private static final long NAP_NANOS = 20_000;

    private final ReentrantLock queue = new ReentrantLock(true);
    private final AtomicInteger swaps = new AtomicInteger();

    @SuppressWarnings("UnusedVariable") // Reached through HELD.
    private boolean held;

    /** Set by whoever heads the queue, so that a thread that polls in a loop cannot starve it. */
    private volatile boolean claimed;

    void enter() {
        if (!tryEnter()) {
            contend();
        }
    }

    private boolean tryEnter() {
        return !claimed && HELD.compareAndSet(this, false, true);
    }

    private void contend() {
        for (int spin = 0; spin < SPINS; spin++) {
            Thread.onSpinWait();
            if (!(boolean) HELD.getOpaque(this) && tryEnter()) {
                return;
            }
        }
        queue.lock();
        try {
            for (int attempt = 0; swaps.get() > 0 || !seize(); attempt++) {
                pause(attempt);
            }
        } finally {
            queue.unlock();
        }
    }

    void enterFirst() {
        swaps.incrementAndGet();
        for (int attempt = 0; !seize(); attempt++) {
            pause(attempt);
        }
        swaps.decrementAndGet();
    }

    private boolean seize() {
        claimed = true;
        if (!HELD.compareAndSet(this, false, true)) {
            return false;
        }
        claimed = false;
        return true;
    }

    /** The holder wakes nobody, which keeps leaving free of a fence; so the one thread that waits for it naps. */
    private static void pause(int attempt) {
        if (attempt < SPINS) {
            Thread.onSpinWait();
        } else {
            LockSupport.parkNanos(NAP_NANOS);
        }
    }

    void leave() {
        HELD.setRelease(this, false);
    }
}
