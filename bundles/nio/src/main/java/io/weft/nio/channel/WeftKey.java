package io.weft.nio.channel;

import io.weft.api.Waitable;
import io.weft.api.stream.StreamSelector;
import io.weft.nio.reach.Held;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.spi.AbstractSelectionKey;
import org.jspecify.annotations.Nullable;

/** A channel's key, and the keys of its parts. Its public methods are thread-safe, and the rest is the selecting thread's. */
final class WeftKey extends AbstractSelectionKey {
    final Selectable source;

    private final WeftSelector selector;
    private final SelectableChannel channel;
    private volatile int interest;
    private volatile int ready;

    /** The interest of the selection under way. */
    private int applied;

    /** The last selection that counted it. */
    private long counted;

    private volatile @Nullable SelectionKey kernelKey;
    private StreamSelector.@Nullable Key weftKey;
    private @Nullable Held<? extends Waitable> watched;

    /** Its place among the selected keys; -1 if it has none. */
    private int place = -1;

    WeftKey(WeftSelector selector, SelectableChannel channel, Selectable source) {
        this.selector = selector;
        this.channel = channel;
        this.source = source;
    }

    @Override
    public SelectableChannel channel() {
        return channel;
    }

    @Override
    public WeftSelector selector() {
        return selector;
    }

    private void requireValid() {
        if (!isValid()) {
            throw new CancelledKeyException();
        }
    }

    @Override
    public int interestOps() {
        requireValid();
        return interest;
    }

    @Override
    public SelectionKey interestOps(int operations) {
        requireValid();
        if ((operations & ~channel.validOps()) != 0) {
            throw new IllegalArgumentException("the channel has no such operations: " + operations);
        } else if (interest != operations) {
            interest = operations;
            selector.interestChanged(this);
        }
        return this;
    }

    @Override
    public int readyOps() {
        requireValid();
        return ready;
    }

    /** From any thread: its channel's parts have changed. */
    void refresh() {
        selector.partsChanged(this);
    }

    /** From any thread, once it is cancelled: a kernel channel cannot block while it has a valid key. */
    void cancelKernelKey() {
        SelectionKey inner = kernelKey;
        if (inner != null) {
            inner.cancel();
        }
    }

    int applied() {
        return applied;
    }

    void applyInterest() {
        applied = interest;
    }

    /** Returns whether that is news, at most once for each selection. */
    boolean setReady(int operations, boolean adds, long selection) {
        int before = adds ? ready : 0;
        ready = before | operations;
        boolean isNews = (operations & ~before) != 0 && counted != selection;
        counted = isNews ? selection : counted;
        return isNews;
    }

    int place() {
        return place;
    }

    void place(int index) {
        place = index;
    }

    /** Watches the parts that its channel has now. */
    void watchParts(Parts parts) {
        Phase phase = source.phase();
        SelectableChannel kernelPart = phase.kernelPart();
        try {
            if (kernelPart != null) {
                SelectionKey inner = kernelKey;
                kernelKey = inner != null ? inner.interestOps(applied) : parts.watch(kernelPart, applied, this);
            }
        } catch (ClosedChannelException | CancelledKeyException | IllegalBlockingModeException cancelledMeanwhile) {
            // This key is cancelled too, or about to be.
        }
        if (!isValid()) {
            cancelKernelKey();
        }
        Held<? extends Waitable> weftPart = phase.weftPart();
        if (weftPart != watched) {
            cancelWeftKey(parts);
            watched = weftPart;
            weftKey = weftPart == null ? null : parts.watch(weftPart, this);
        }
        if (weftKey != null) {
            weftKey.interest(phase.weftInterest(applied));
        }
    }

    private void cancelWeftKey(Parts parts) {
        if (weftKey != null && watched != null) {
            weftKey.cancel();
            weftKey = null;
            parts.weftKeyCancelled(watched);
        }
    }

    void dropParts(Parts parts) {
        cancelWeftKey(parts);
        if (kernelKey != null) {
            cancelKernelKey();
            kernelKey = null;
            parts.kernelKeyCancelled();
        }
    }
}
