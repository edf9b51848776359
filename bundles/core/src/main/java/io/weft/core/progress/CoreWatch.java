package io.weft.core.progress;

import io.weft.spi.Source;
import io.weft.spi.Watch;
import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A source, and the state of its sleep. */
final class CoreWatch implements Watch {
    private static final Logger LOG = LoggerFactory.getLogger(CoreWatch.class);
    private static final Source CLOSED = () -> 0;

    final Source.Cost cost;
    final Scope scope;
    private final Progress progress;
    private final @Nullable SelectionKey key;
    private final AtomicBoolean signalled = new AtomicBoolean();
    private int interest = SelectionKey.OP_READ;

    Source source;
    boolean hot;
    /** Whether it is in the list of hot sources, which it leaves a little after it cools. */
    boolean listed;
    /** Whether it has done work since the last sweep. */
    boolean busy;
    /** Whether it was heated since its last poll, so that it must not cool before the next. */
    boolean owedPoll;

    @Nullable
    CoreWatch nextSignalled;

    CoreWatch(Progress progress, Scope scope, Source source, Source.Cost cost, @Nullable SelectableChannel channel) {
        this.progress = progress;
        this.scope = scope;
        this.source = source;
        this.cost = cost;
        key = channel == null ? null : progress.driver.register(channel, this);
    }

    boolean isClosed() {
        return source == CLOSED;
    }

    @Override
    public void heat() {
        owedPoll = true;
        if (!hot && !isClosed()) {
            progress.heat(this);
        }
    }

    @Override
    public void signal() {
        signalQuietly();
        progress.driver.wake();
    }

    void signalQuietly() {
        if (signalled.compareAndSet(false, true)) {
            progress.signalled(this);
        }
    }

    void signalTaken() {
        nextSignalled = null;
        signalled.set(false);
        heat();
    }

    /** Returns whether it is cold. */
    boolean cool() {
        if (owedPoll) {
            return false;
        }
        hot = false;
        if (!source.arm()) {
            heat();
        }
        if (!hot) {
            listen();
        }
        return !hot;
    }

    @Override
    public void interest(int operations) {
        interest = operations;
        if (!hot) {
            listen();
        }
    }

    private void listen() {
        if (key != null && key.isValid() && key.interestOps() != interest) {
            key.interestOps(interest);
            progress.driver.wake();
        }
    }

    @Override
    public void close() {
        if (isClosed()) {
            return;
        }
        source = CLOSED;
        hot = false;
        progress.closed(this);
        if (key != null) {
            try {
                key.channel().close();
            } catch (IOException fault) {
                LOG.debug("closing a channel failed", fault);
            }
            // The descriptor of a registered channel is freed by the next selection.
            progress.driver.wake();
        }
    }
}
