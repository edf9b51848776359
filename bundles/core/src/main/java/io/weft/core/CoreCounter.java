package io.weft.core;

import io.weft.api.Counter;
import io.weft.core.progress.Clock;
import io.weft.core.progress.Waits;
import io.weft.spi.Timer;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** Counts of successes and failures, and the operations that wait for them. Its public methods are thread-safe. */
final class CoreCounter extends WaitableHandle implements Counter {
    private final PriorityQueue<Send> triggered = new PriorityQueue<>(
            1, Comparator.<Send>comparingLong(send -> send.threshold).thenComparingLong(send -> send.triggerOrder));
    private final Timer firing;
    private long successes;
    private long failures;
    private long submitted;
    private boolean changed;

    CoreCounter(CoreDomain domain) {
        super(domain);
        firing = domain.top.timer(this::fire);
    }

    void count(boolean success) {
        if (success) {
            successes++;
        } else {
            failures++;
        }
        changed();
    }

    private void changed() {
        changed = true;
        // From a timer, since a count changes deep inside a provider's poll.
        if (isDue() && !firing.isScheduled()) {
            firing.schedule(0);
        }
    }

    private boolean isDue() {
        Send first = triggered.peek();
        return first != null && first.threshold <= successes + failures;
    }

    private void fire() {
        while (isDue()) {
            Send send = triggered.remove();
            send.sender.triggered(send);
        }
    }

    void hold(Send send) {
        send.triggerOrder = submitted++;
        triggered.add(send);
        fire();
    }

    void drop(Send send) {
        triggered.remove(send);
    }

    @Override
    boolean isReady() {
        return changed;
    }

    @Override
    public long value() {
        progress.enter();
        try {
            requireOpen();
            progress.poll();
            changed = false;
            return successes;
        } finally {
            progress.leave();
        }
    }

    @Override
    public long errors() {
        return whileOpen(() -> failures);
    }

    @Override
    public void add(long more) {
        runWhileOpen(() -> update(successes + more));
    }

    @Override
    public void set(long value) {
        runWhileOpen(() -> update(value));
    }

    private void update(long value) {
        successes = value;
        changed = true;
        fire();
    }

    @Override
    public boolean await(long threshold, Duration timeout) throws InterruptedException {
        long failedBefore = errors();
        Waits.await(
                new Until(progress, () -> closed || successes >= threshold || failures != failedBefore),
                Clock.after(timeout));
        return whileOpen(() -> successes >= threshold);
    }

    @Override
    public void close() {
        domain.runGated(() -> {
            if (!triggered.isEmpty()) {
                throw busy(this, List.of(triggered.size() + " operations that it triggers"));
            }
        });
        super.close();
    }

    @Override
    void release() {
        firing.cancel();
        List.copyOf(triggered).forEach(send -> send.sender.cancel(send));
    }

    @Override
    public String toString() {
        return "counter";
    }
}
