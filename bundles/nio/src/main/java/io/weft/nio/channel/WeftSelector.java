package io.weft.nio.channel;

import io.weft.nio.reach.DomainSlot;
import io.weft.nio.reach.Held;
import io.weft.nio.reach.Reach;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectableChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A selector for Weft's channels and the JDK's. Its streams have a domain of their own, so event loops share no gate.
 * It polls for a moment after any traffic on Weft, and otherwise sleeps in the kernel. Thread-safe, as the JDK's is.
 */
public final class WeftSelector extends AbstractSelector {
    private static final long NOW = -1;
    private static final long MILLI = TimeUnit.MILLISECONDS.toNanos(1);

    final DomainSlot domain;

    private final SelectorProvider kernel;
    private final Parts parts;
    private final Set<WeftKey> keys = ConcurrentHashMap.newKeySet();
    private final Set<SelectionKey> publicKeys = Collections.unmodifiableSet(keys);
    private final Set<Selectable> listeners = ConcurrentHashMap.newKeySet();
    private final SelectedKeys selected = new SelectedKeys();

    /** Those to look at as the next selection starts. */
    private final KeyQueue updated = new KeyQueue();

    /** Those to look at in this one too. */
    private final KeyQueue changed = new KeyQueue();

    private volatile boolean woken;
    private volatile boolean sleeping;

    // Of the selection under way.
    private long selection;
    private boolean anyReady;
    private int news;

    public WeftSelector(SelectorProvider provider, SelectorProvider kernel, Reach reach) throws IOException {
        super(provider);
        this.kernel = kernel;
        domain = reach.newSlot();
        parts = new Parts(kernel.openSelector(), this::weftReady, this::ready);
    }

    private void requireOpen() {
        if (!isOpen()) {
            throw new ClosedSelectorException();
        }
    }

    @Override
    public Set<SelectionKey> keys() {
        requireOpen();
        return publicKeys;
    }

    @Override
    public Set<SelectionKey> selectedKeys() {
        requireOpen();
        return selected;
    }

    // Keys.

    @Override
    protected SelectionKey register(AbstractSelectableChannel channel, int operations, @Nullable Object attachment) {
        requireOpen();
        WeftKey key;
        try {
            key = new WeftKey(
                    this, channel, channel instanceof Selectable own ? own : new ForeignChannel(channel, kernel));
            key.attach(attachment);
            key.source.joined(key);
        } catch (IOException fault) {
            throw new UncheckedIOException(fault);
        }
        key.interestOps(operations);
        keys.add(key);
        if ((channel.validOps() & SelectionKey.OP_ACCEPT) != 0) {
            listeners.add(key.source);
        }
        if (!isOpen()) {
            // The close may have missed it.
            key.cancel();
            forget(key);
            throw new ClosedSelectorException();
        }
        return key;
    }

    void interestChanged(WeftKey key) {
        updated.add(key);
    }

    /** Whether it selects on the listener that accepted the stream, whose domain is then this event loop's already. */
    boolean holdsListenerOf(Held<?> stream) {
        return listeners.stream().map(listener -> listener.phase().weftPart()).anyMatch(stream::sharesDomainWith);
    }

    void partsChanged(WeftKey key) {
        changed.add(key);
        if (sleeping) {
            parts.wake();
        }
    }

    private void dropCancelled() throws IOException {
        Set<SelectionKey> cancelled = cancelledKeys();
        List<SelectionKey> gone;
        synchronized (cancelled) {
            if (cancelled.isEmpty()) {
                return;
            }
            gone = List.copyOf(cancelled);
            cancelled.clear();
        }
        gone.forEach(key -> drop((WeftKey) key));
        parts.flushCancelled();
    }

    private void drop(WeftKey key) {
        key.dropParts(parts);
        selected.remove(key);
        // A blocking accept's key, and one whose registration failed, were never the channel's.
        if (key.channel().keyFor(this) == key) {
            deregister(key);
        }
        forget(key);
    }

    private void forget(WeftKey key) {
        try {
            if (keys.remove(key)) {
                listeners.remove(key.source);
                key.source.left(key);
            }
        } catch (IOException fault) {
            throw new UncheckedIOException(fault);
        }
    }

    // Selecting.

    @Override
    public int selectNow() throws IOException {
        return selectFor(NOW);
    }

    @Override
    public int select() throws IOException {
        return selectFor(0);
    }

    @Override
    public int select(long timeout) throws IOException {
        if (timeout < 0) {
            throw new IllegalArgumentException("Negative timeout");
        }
        return selectFor(timeout);
    }

    private synchronized int selectFor(long millis) throws IOException {
        requireOpen();
        synchronized (selected) {
            selection++;
            anyReady = false;
            news = 0;
            dropCancelled();
            if (!updated.isEmpty()) {
                for (WeftKey key : updated.takeAll()) {
                    key.applyInterest();
                    review(key);
                }
            }
            await(millis);
            if (woken) {
                woken = false;
            }
            dropCancelled();
            return news;
        }
    }

    /** It never returns early with nothing, which Netty would take for a broken selector. */
    private void await(long millis) throws IOException {
        long start = millis > 0 ? System.nanoTime() : 0;
        while (true) {
            parts.pollStreams();
            if (!changed.isEmpty()) {
                changed.takeAll().forEach(this::review);
                continue;
            }
            long left = millis > 0 && !anyReady ? millis - (System.nanoTime() - start) / MILLI : millis;
            boolean over = millis == NOW
                    || (millis > 0 && left <= 0)
                    || woken
                    || Thread.currentThread().isInterrupted();
            if (anyReady || over || !parts.trySleep()) {
                parts.pollKernel(millis == NOW && !anyReady);
            } else {
                sleep(left);
            }
            if (anyReady || over) {
                return;
            }
        }
    }

    private void sleep(long millis) throws IOException {
        sleeping = true;
        try {
            if (!woken && changed.isEmpty()) {
                parts.sleep(millis);
            }
        } finally {
            sleeping = false;
        }
    }

    private void review(WeftKey key) {
        if (key.isValid()) {
            key.watchParts(parts);
            int standing = key.source.phase().standing() & key.applied();
            if (standing != 0) {
                ready(key, standing);
                updated.add(key);
            }
        }
    }

    private void weftReady(WeftKey key, int operations) {
        ready(key, key.isValid() ? key.source.phase().weftReady(operations) & key.applied() : 0);
    }

    private void ready(WeftKey key, int operations) {
        if (!key.isValid() || !key.channel().isOpen()) {
            // Or it would be found again and again, until the selection ends.
            key.dropParts(parts);
        } else if (operations != 0) {
            anyReady = true;
            boolean known = selected.contains(key);
            news += key.setReady(operations, known, selection) ? 1 : 0;
            if (!known) {
                selected.select(key);
            }
        }
    }

    @Override
    public Selector wakeup() {
        woken = true;
        if (sleeping) {
            parts.wake();
        }
        return this;
    }

    @Override
    protected void implCloseSelector() throws IOException {
        wakeup();
        synchronized (this) {
            synchronized (selected) {
                for (WeftKey key : keys) {
                    drop(key);
                    key.cancel();
                }
                domain.close();
                parts.close();
            }
        }
    }
}
