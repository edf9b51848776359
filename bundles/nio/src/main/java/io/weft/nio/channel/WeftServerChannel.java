package io.weft.nio.channel;

import io.weft.api.WeftException;
import io.weft.api.stream.StreamListener;
import io.weft.nio.reach.Fallback;
import io.weft.nio.reach.Held;
import io.weft.nio.reach.PortListener;
import io.weft.nio.reach.Reach;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.NotYetBoundException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A TCP port, with a Weft listener beside it whenever Weft is running. The kernel's channel never blocks: a blocking
 * accept waits for both in a selector of its own. Thread-safe.
 */
public final class WeftServerChannel extends ServerSocketChannel implements Selectable, Phase {
    private static final Logger LOG = LoggerFactory.getLogger(WeftServerChannel.class);
    private static final long RETRY_MILLIS = 500;

    private final Reach reach;
    private final ServerSocketChannel kernel;
    private final boolean isUnix;
    private final List<WeftKey> keys = new CopyOnWriteArrayList<>();
    private final ReentrantLock accepting = new ReentrantLock();

    /** Guards the fields below, and is never held while waiting. */
    private final Object lock = new Object();

    private volatile @Nullable SocketAddress local;
    private volatile @Nullable PortListener weft;
    private @Nullable Map<SocketOption<?>, Object> optionDefaults;
    private @Nullable WeftSelector waiter;
    private @Nullable ServerSocket socket;
    private int backlog;
    private boolean weftFirst;

    public WeftServerChannel(SelectorProvider provider, Reach reach, ServerSocketChannel kernel, boolean isUnix)
            throws IOException {
        super(provider);
        this.reach = reach;
        this.kernel = kernel;
        this.isUnix = isUnix;
        kernel.configureBlocking(false);
    }

    // Listening.

    @Override
    public ServerSocketChannel bind(@Nullable SocketAddress address, int wantedBacklog) throws IOException {
        boolean strict = !isUnix && reach.isStrict();
        Exception fault = null;
        synchronized (lock) {
            local = kernel.bind(address, wantedBacklog).getLocalAddress();
            backlog = wantedBacklog;
            // Where listeners share a port, only the kernel can deal its connections out.
            if (!isUnix) {
                fault = sharesPort() ? new BindException("it has SO_REUSEPORT") : listenOnWeft();
            }
        }
        if (fault != null && strict) {
            close();
            throw (IOException)
                    new BindException("sockets.strict needs a Weft listener for " + local + ": " + fault.getMessage())
                            .initCause(fault);
        } else if (fault != null) {
            LOG.warn("{} serves only TCP, since Weft cannot listen: {}", local, fault.getMessage());
        }
        return this;
    }

    private boolean sharesPort() throws IOException {
        return kernel.supportedOptions().contains(StandardSocketOptions.SO_REUSEPORT)
                && kernel.getOption(StandardSocketOptions.SO_REUSEPORT);
    }

    /** Returns why it could not, and then tries again later. */
    private @Nullable Exception listenOnWeft() {
        synchronized (lock) {
            try {
                if (isOpen()) {
                    optionDefaults = InertOptions.defaultsOf(kernel.provider());
                    weft = reach.listen((InetSocketAddress) Objects.requireNonNull(local), backlog);
                    keys.forEach(WeftKey::refresh);
                }
                return null;
            } catch (WeftException | IOException fault) {
                listenLater();
                return fault;
            }
        }
    }

    private void listenLater() {
        CompletableFuture.delayedExecutor(RETRY_MILLIS, TimeUnit.MILLISECONDS).execute(this::listenOnWeft);
    }

    private void stopListeningOnWeft() {
        PortListener listener = weft;
        weft = null;
        if (listener != null) {
            listener.close();
        }
    }

    // Accepting.

    @Override
    public @Nullable SocketChannel accept() throws IOException {
        return isBlocking() ? accept(Wait.ENDLESS) : acceptNow();
    }

    SocketChannel accept(Wait wait) throws IOException {
        try {
            accepting.lockInterruptibly();
            try {
                SocketChannel accepted = acceptNow();
                while (accepted == null) {
                    Selector own = waiter();
                    own.select(wait.millisLeft("Accept"));
                    own.selectedKeys().clear();
                    Wait.checkInterrupt();
                    accepted = acceptAfterWait();
                }
                return accepted;
            } finally {
                accepting.unlock();
            }
        } catch (ClosedSelectorException closed) {
            throw new AsynchronousCloseException();
        } catch (InterruptedException interrupt) {
            throw Wait.closeByInterrupt(this);
        }
    }

    private @Nullable SocketChannel acceptAfterWait() throws IOException {
        try {
            return acceptNow();
        } catch (ClosedChannelException closed) {
            throw new AsynchronousCloseException();
        }
    }

    private Selector waiter() throws IOException {
        synchronized (lock) {
            if (!isOpen()) {
                throw new AsynchronousCloseException();
            } else if (waiter == null) {
                waiter = new WeftSelector(provider(), kernel.provider(), reach);
                waiter.register(this, SelectionKey.OP_ACCEPT, null);
            }
            return waiter;
        }
    }

    private @Nullable SocketChannel acceptNow() throws IOException {
        synchronized (lock) {
            if (!isOpen()) {
                throw new ClosedChannelException();
            } else if (local == null) {
                throw new NotYetBoundException();
            }
            // In turn, so that neither kind of client can keep the other out.
            weftFirst = !weftFirst;
            SocketChannel accepted = weftFirst ? acceptOnWeft() : acceptOnKernel();
            return accepted != null ? accepted : weftFirst ? acceptOnKernel() : acceptOnWeft();
        }
    }

    private @Nullable SocketChannel acceptOnWeft() {
        PortListener listener = weft;
        try {
            PortListener.Caller caller = listener == null ? null : listener.accept();
            if (caller == null) {
                return null;
            }
            reach.carried();
            return new WeftSocketChannel(
                    provider(), reach, caller, new InertOptions(Objects.requireNonNull(optionDefaults)));
        } catch (WeftException ended) {
            stopListeningOnWeft();
            keys.forEach(WeftKey::refresh);
            listenLater();
            return null;
        }
    }

    private @Nullable SocketChannel acceptOnKernel() throws IOException {
        SocketChannel accepted = kernel.accept();
        if (accepted == null) {
            return null;
        }
        try {
            if (!isUnix) {
                reach.fallBack(accepted.getRemoteAddress(), Fallback.ORDINARY_CLIENT, null);
            }
            return new WeftSocketChannel(provider(), reach, accepted, isUnix);
        } catch (ConnectException strict) {
            LOG.debug("{}", strict.getMessage());
            accepted.setOption(StandardSocketOptions.SO_LINGER, 0).close();
            return null;
        }
    }

    // The rest is the kernel's.

    @Override
    public @Nullable SocketAddress getLocalAddress() throws IOException {
        return kernel.getLocalAddress();
    }

    @Override
    public <T> ServerSocketChannel setOption(SocketOption<T> option, T value) throws IOException {
        kernel.setOption(option, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return kernel.getOption(option);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return kernel.supportedOptions();
    }

    @Override
    public ServerSocket socket() {
        synchronized (lock) {
            if (socket == null) {
                socket = ChannelServerSocket.of(this, kernel.socket());
            }
            return socket;
        }
    }

    @Override
    protected void implConfigureBlocking(boolean block) {}

    @Override
    protected void implCloseSelectableChannel() throws IOException {
        WeftSelector own;
        synchronized (lock) {
            stopListeningOnWeft();
            own = waiter;
        }
        try (kernel) {
            if (own != null) {
                own.close();
            }
        }
    }

    // For selectors.

    @Override
    public SelectableChannel kernelPart() {
        return kernel;
    }

    @Override
    public @Nullable Held<StreamListener> weftPart() {
        PortListener listener = weft;
        return listener == null ? null : listener.listener;
    }

    @Override
    public Phase phase() {
        return this;
    }

    @Override
    public void joined(WeftKey key) {
        keys.add(key);
    }

    @Override
    public void left(WeftKey key) {
        keys.remove(key);
    }

    @Override
    public String toString() {
        return "listener on " + (weft != null ? "Weft and " : "") + "the kernel at " + local;
    }
}
