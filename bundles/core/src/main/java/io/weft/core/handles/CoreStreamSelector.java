package io.weft.core.handles;

import io.weft.api.Waitable;
import io.weft.api.stream.StreamSelector;
import io.weft.core.progress.Awaited;
import io.weft.core.progress.Clock;
import io.weft.core.progress.Progress;
import io.weft.core.progress.Sleeper;
import io.weft.core.stream.Watchers;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjIntConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Selects among streams and listeners. Its members of one domain are a group, which it polls while that has traffic. An
 * idle group is left to the driver, and costs a selection one read. It holds one gate at a time. Thread-safe.
 */
final class CoreStreamSelector<A> implements StreamSelector<A> {
    /** Longer than a wait's, since an event loop's peer runs a protocol stack between a request and its answer. */
    private static final long SPIN_NANOS = 50_000;

    /** After so long it lets others run between its polls, since the peer may need this very CPU. */
    private static final long YIELD_NANOS = 5_000;

    /** Its fields are used under its domain's gate. */
    private final class Member implements Key, Watchers.Watcher {
        final Group group;
        final SelectableHandle handle;
        final A attachment;
        int interest;
        boolean listed;
        boolean cancelled;

        /** The selecting thread's own. */
        int ready;

        Member(Group group, SelectableHandle handle, A attachment) {
            this.group = group;
            this.handle = handle;
            this.attachment = attachment;
        }

        @Override
        public void interest(int operations) {
            group.progress.enter();
            try {
                interest = operations;
                changed();
                if ((operations & SelectionKey.OP_CONNECT) != 0) {
                    wrote();
                }
            } finally {
                group.progress.leave();
            }
        }

        @Override
        public void changed() {
            if (closed) {
                leave();
            } else if (!listed) {
                listed = true;
                group.candidates.add(this);
            }
        }

        @Override
        public void wrote() {
            if (!group.stirred) {
                group.stirred = true;
            }
        }

        int readyNow() {
            return cancelled ? 0 : handle.isClosed() ? interest : handle.readyFor(interest);
        }

        @Override
        public void cancel() {
            group.progress.run(this::leave);
        }

        private void leave() {
            if (!cancelled) {
                cancelled = true;
                handle.watchers().remove(this);
                if (group.members.decrementAndGet() == 0) {
                    group.stirred = true;
                }
            }
        }
    }

    private final class Group implements Awaited {
        final Progress progress;
        final AtomicInteger members = new AtomicInteger();

        /** Those that were ready or have changed since. Used under the gate. */
        final ArrayDeque<Member> candidates = new ArrayDeque<>();

        /** Whether it is worth a poll, though it may be idle. */
        volatile boolean stirred = true;

        // The selecting thread's own.
        @Nullable
        Sleeper sleeper;

        long lastWork;

        Group(Progress progress) {
            this.progress = progress;
        }

        @Override
        public Progress progress() {
            return progress;
        }

        @Override
        public boolean isOver() {
            for (Member first; (first = candidates.peek()) != null && first.readyNow() == 0; first.listed = false) {
                candidates.remove();
            }
            return closed || !candidates.isEmpty();
        }

        @Override
        public void wake(@Nullable Thread any) {
            stirred = true;
            alert();
        }

        void poll(long now) {
            if (stirred) {
                stirred = false;
                lastWork = now;
                if (sleeper != null) {
                    progress.removeSleeper(sleeper);
                    sleeper = null;
                }
            }
            if (sleeper != null) {
                return;
            } else if (collect()) {
                lastWork = now;
            } else if (now - lastWork > SPIN_NANOS && !dropIfEmpty(this)) {
                sleeper = progress.addSleeper(this);
            }
        }

        private boolean collect() {
            progress.enter();
            try {
                int work = progress.poll();
                for (int left = candidates.size(); left > 0; left--) {
                    Member member = candidates.remove();
                    member.ready = member.readyNow();
                    member.listed = member.ready != 0;
                    if (member.listed) {
                        candidates.add(member);
                        batch.add(member);
                    }
                }
                return work > 0 || !candidates.isEmpty();
            } finally {
                progress.leave();
            }
        }
    }

    private final ArrayDeque<Member> batch = new ArrayDeque<>();
    private final AtomicBoolean wakeUp = new AtomicBoolean();

    /** Replaced, never changed. */
    private volatile List<Group> groups = List.of();

    /** The thread or the JDK's selector that sleeps; null if none does. */
    private volatile @Nullable Object sleeping;

    private volatile boolean closed;

    // The selecting thread's own.
    private long lastPoll;
    private long lastTraffic;

    @Override
    public Key register(Waitable member, A attachment) {
        if (!(member instanceof SelectableHandle handle)) {
            throw new IllegalArgumentException(member + " is no stream or stream listener of this registry");
        }
        Member added = new Member(enrol(handle.progress), handle, attachment);
        handle.progress.run(() -> {
            handle.watchers().add(added);
            added.changed();
        });
        return added;
    }

    private synchronized Group enrol(Progress progress) {
        requireOpen();
        for (Group group : groups) {
            if (group.progress == progress) {
                group.members.incrementAndGet();
                return group;
            }
        }
        Group added = new Group(progress);
        added.members.incrementAndGet();
        groups = Stream.concat(groups.stream(), Stream.of(added)).toList();
        alert();
        return added;
    }

    private synchronized boolean dropIfEmpty(Group group) {
        boolean empty = group.members.get() == 0;
        if (empty) {
            groups = groups.stream().filter(other -> other != group).toList();
        }
        return empty;
    }

    @Override
    public int selectNow(ObjIntConsumer<A> ready) {
        requireOpen();
        if (sleeping != null) {
            sleeping = null;
        }
        // A handler that threw has left some, which are found again.
        batch.clear();
        List<Group> among = groups;
        long now = among.isEmpty() ? 0 : Clock.now();
        for (int i = 0; i < among.size(); i++) {
            among.get(i).poll(now);
            lastTraffic = Math.max(lastTraffic, among.get(i).lastWork);
        }
        lastPoll = now;
        int count = batch.size();
        for (Member member; (member = batch.poll()) != null; ) {
            ready.accept(member.attachment, member.ready);
        }
        return count;
    }

    @Override
    public int select(ObjIntConsumer<A> ready, Duration timeout) throws InterruptedException {
        long deadline = Clock.after(timeout);
        while (true) {
            int count = selectNow(ready);
            if ((wakeUp.get() && wakeUp.getAndSet(false)) || count > 0 || Clock.now() >= deadline) {
                return count;
            } else if (Thread.interrupted()) {
                throw new InterruptedException();
            } else if (trySleep(Thread.currentThread()) && !wakeUp.get()) {
                LockSupport.parkNanos(deadline - Clock.now());
            }
        }
    }

    @Override
    public boolean trySleepIn(Selector sleeper) {
        return trySleep(sleeper);
    }

    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on it.
    private boolean trySleep(Object sleeper) {
        if (!isIdle()) {
            if (lastPoll - lastTraffic > YIELD_NANOS) {
                Thread.yield();
            }
            return false;
        }
        sleeping = sleeper;
        return isIdle() && !closed;
    }

    private boolean isIdle() {
        List<Group> among = groups;
        for (int i = 0; i < among.size(); i++) {
            if (among.get(i).sleeper == null || among.get(i).stirred) {
                return false;
            }
        }
        return true;
    }

    private void alert() {
        Object sleeper = sleeping;
        if (sleeper instanceof Selector selector) {
            selector.wakeup();
        } else if (sleeper instanceof Thread thread) {
            LockSupport.unpark(thread);
        }
    }

    @Override
    public void wakeUp() {
        wakeUp.set(true);
        alert();
    }

    private void requireOpen() {
        if (closed) {
            throw DomainHandle.alreadyClosed(this);
        }
    }

    /** Its members and sleepers leave their domains as they are next looked at. */
    @Override
    public void close() {
        closed = true;
        alert();
    }

    @Override
    public String toString() {
        return "stream selector";
    }
}
