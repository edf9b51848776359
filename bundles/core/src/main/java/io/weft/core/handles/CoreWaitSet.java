package io.weft.core.handles;

import io.weft.api.ErrorCode;
import io.weft.api.Spin;
import io.weft.api.WaitSet;
import io.weft.api.Waitable;
import io.weft.api.WeftException;
import io.weft.core.progress.Clock;
import io.weft.core.progress.Waits;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One wait over several handles. It holds one gate at a time. Thread-safe. */
final class CoreWaitSet implements WaitSet {
    private static final int MEMBER_LIMIT = 4096;

    private final CoreFabric fabric;
    private final Spin spin = new Spin();
    private final Set<Thread> waiting = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean wakeUp = new AtomicBoolean();
    /** Replaced, never changed. */
    private volatile List<WaitableHandle> members = List.of();

    private volatile boolean closed;
    /** Where the next search starts. A race on it costs only fairness. */
    private int turn;

    CoreWaitSet(CoreFabric fabric) {
        this.fabric = fabric;
    }

    @Override
    public synchronized void add(Waitable member) {
        requireOpen();
        if (!(member instanceof WaitableHandle handle)) {
            throw new IllegalArgumentException(member + " was not opened by this registry");
        }
        handle.runWhileOpen(() -> {});
        if (!members.contains(handle)) {
            if (members.size() == MEMBER_LIMIT) {
                throw new WeftException(ErrorCode.LIMIT, "a wait set has at most " + MEMBER_LIMIT + " members");
            }
            members = Stream.concat(members.stream(), Stream.of(handle)).toList();
            waiting.forEach(LockSupport::unpark);
        }
    }

    @Override
    public void remove(Waitable member) {
        requireOpen();
        drop(member);
    }

    private synchronized void drop(Waitable member) {
        members = members.stream().filter(other -> other != member).toList();
    }

    @Override
    public boolean tryWait() {
        requireOpen();
        return look(members) >= 0;
    }

    /** Returns how much was done; or if a member is ready, the complement of its index. */
    private int look(List<WaitableHandle> among) {
        int start = turn;
        int work = 0;
        for (int i = 0; i < among.size(); i++) {
            int index = (start + i) % among.size();
            WaitableHandle member = among.get(index);
            int done = Waits.look(member);
            if (done >= 0) {
                work += done;
            } else if (member.isClosed()) {
                drop(member);
            } else {
                turn = index + 1;
                return ~index;
            }
        }
        return work;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public @Nullable Waitable await(Duration timeout) throws InterruptedException {
        long deadline = Clock.after(timeout);
        long lastWork = Clock.now();
        long now = lastWork;
        try {
            while (true) {
                requireOpen();
                if (wakeUp.get() && wakeUp.getAndSet(false)) {
                    return null;
                }
                List<WaitableHandle> among = members;
                int work = look(among);
                if (work < 0) {
                    return among.get(~work);
                }
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                now = Clock.now();
                if (now >= deadline) {
                    return null;
                } else if (work > 0) {
                    lastWork = now;
                } else if (!spin.goesOn(now - lastWork)) {
                    waiting.add(Thread.currentThread());
                    Waits.park(among, deadline, () -> closed || wakeUp.get() || members != among);
                    waiting.remove(Thread.currentThread());
                    now = Clock.now();
                }
            }
        } finally {
            spin.ended(now - lastWork);
        }
    }

    @Override
    public void wakeUp() {
        wakeUp.set(true);
        waiting.forEach(LockSupport::unpark);
    }

    private void requireOpen() {
        if (closed) {
            throw DomainHandle.alreadyClosed(this);
        }
    }

    @Override
    public void close() {
        closed = true;
        members = List.of();
        waiting.forEach(LockSupport::unpark);
        fabric.closed(this);
    }

    @Override
    public String toString() {
        return "wait set";
    }
}
