package io.weft.core.progress;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.spi.Watch;
import io.weft.spi.support.Sockets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Core's thread. It selects on every channel, keeps the time for every domain, and drives any that nobody has polled
 * for about a millisecond. It sleeps when all are idle. Thread-safe.
 */
public final class Driver implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Driver.class);
    private static final long WAIT_MILLIS = 1000;
    private static final int OFFLOAD_IDLE_SECONDS = 2;

    private final Selector selector;
    private final Thread thread;
    private final ThreadPoolExecutor offloads;
    private final List<Progress> domains = new CopyOnWriteArrayList<>();
    private final ConcurrentLinkedQueue<Runnable> chores = new ConcurrentLinkedQueue<>();
    private final Consumer<SelectionKey> onReady = Driver::ready;
    private final Consumer<Progress> tend = this::tend;
    private volatile boolean running = true;
    private long nextVisit;

    public Driver() {
        try {
            selector = Selector.open();
        } catch (IOException fault) {
            throw new WeftException(ErrorCode.IO, "cannot open a selector: " + Sockets.explain(fault), fault);
        }
        // Its queue is bounded by the limit on handshakes.
        offloads = new ThreadPoolExecutor(
                0,
                1,
                OFFLOAD_IDLE_SECONDS,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                work -> daemon(work, "weft-offload"));
        thread = daemon(this::run, "weft-driver");
        thread.start();
    }

    private static Thread daemon(Runnable work, String name) {
        Thread made = new Thread(null, work, name, 0, false);
        made.setDaemon(true);
        made.setContextClassLoader(null);
        return made;
    }

    SelectionKey register(SelectableChannel channel, CoreWatch watch) {
        try {
            return channel.register(selector, 0, watch);
        } catch (ClosedChannelException closed) {
            throw new WeftException(ErrorCode.IO, "the channel is closed", closed);
        }
    }

    void add(Progress domain) {
        domains.add(domain);
    }

    void remove(Progress domain) {
        domains.remove(domain);
    }

    void wake() {
        if (Thread.currentThread() != thread) {
            selector.wakeup();
        }
    }

    /** Runs a task outside every gate, then signals. */
    public void offload(Runnable task, Watch whenDone) {
        // By way of this thread, since a new thread would pin the class loaders on its maker's stack.
        chore(() -> offloads.execute(() -> {
            try {
                task.run();
            } finally {
                whenDone.signal();
            }
        }));
    }

    /** Waits, outside every gate and for a second at most, until the descriptors of closed channels are free. */
    public void settle() {
        if (!running) {
            return;
        }
        CountDownLatch done = new CountDownLatch(1);
        chore(() -> {
            select(0);
            done.countDown();
        });
        try {
            if (!done.await(WAIT_MILLIS, TimeUnit.MILLISECONDS)) {
                LOG.debug("closed channels are not yet free");
            }
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }

    private void chore(Runnable work) {
        chores.add(work);
        selector.wakeup();
    }

    private void run() {
        while (running) {
            try {
                for (Runnable chore; (chore = chores.poll()) != null; ) {
                    chore.run();
                }
                nextVisit = Clock.NEVER;
                domains.forEach(tend);
                select(chores.isEmpty() && running ? nextVisit : 0);
            } catch (RuntimeException | Error fault) {
                LOG.error("the driver failed, and goes on", fault);
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(WAIT_MILLIS));
            }
        }
    }

    private void tend(Progress domain) {
        nextVisit = Math.min(nextVisit, domain.tend(Clock.now()));
    }

    private void select(long until) {
        long nanos = until - Clock.now();
        try {
            if (nanos <= 0) {
                selector.selectNow(onReady);
            } else {
                selector.select(onReady, until == Clock.NEVER ? 0 : (nanos + 999_999) / 1_000_000);
            }
        } catch (IOException fault) {
            throw new UncheckedIOException(fault);
        }
    }

    /** One shot: a hot source is polled directly, and its channel is not selected again until it cools. */
    private static void ready(SelectionKey key) {
        try {
            key.interestOps(0);
        } catch (CancelledKeyException closedMeanwhile) {
            return;
        }
        ((CoreWatch) key.attachment()).signalQuietly();
    }

    @Override
    public void close() {
        running = false;
        selector.wakeup();
        offloads.shutdownNow();
        try {
            thread.join(WAIT_MILLIS);
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
        try {
            selector.close();
        } catch (IOException fault) {
            LOG.debug("closing the selector failed", fault);
        }
    }
}
