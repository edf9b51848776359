package io.weft.nio.channel;

import io.weft.nio.reach.PortListener;
import io.weft.nio.reach.Reach;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NoConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * A connection on Weft, or else on the kernel's channel that it wraps. A client on Weft keeps that one bound and
 * unconnected. Thread-safe: its lock guards the connecting, and is never held while waiting.
 */
public final class WeftSocketChannel extends SocketChannel implements Selectable {
    private final Reach reach;
    private final boolean isUnix;

    /** Null if it was accepted on Weft. It then has inert options. */
    private final @Nullable SocketChannel kernel;

    private final @Nullable InertOptions options;
    private final List<WeftKey> keys = new CopyOnWriteArrayList<>();
    private final Object lock = new Object();

    private volatile @Nullable Dial dial;

    /** Null until it is connected. */
    private volatile @Nullable Carrier carrier;

    private volatile @Nullable SocketAddress local;
    private volatile @Nullable SocketAddress remote;

    private volatile boolean inputShut;
    private volatile boolean outputShut;
    private volatile boolean abortsAtClose;
    private @Nullable Socket socket;

    /** Wraps a new channel of the kernel's, or one that the kernel accepted. */
    public WeftSocketChannel(SelectorProvider provider, Reach reach, SocketChannel kernel, boolean isUnix)
            throws IOException {
        super(provider);
        this.reach = reach;
        this.kernel = kernel;
        this.isUnix = isUnix;
        options = null;
        if (kernel.isConnected()) {
            local = kernel.getLocalAddress();
            remote = kernel.getRemoteAddress();
            carrier = new KernelCarrier(this, kernel);
        }
    }

    WeftSocketChannel(SelectorProvider provider, Reach reach, PortListener.Caller caller, InertOptions options) {
        super(provider);
        this.reach = reach;
        this.options = options;
        kernel = null;
        isUnix = false;
        carrier = new WeftCarrier(this, new Connection(caller.stream(), true, this::refreshKeys));
        local = caller.addresses().server();
        remote = caller.addresses().client();
    }

    private SocketChannel kernel() {
        return Objects.requireNonNull(kernel);
    }

    private void requireOpen() throws ClosedChannelException {
        if (!isOpen()) {
            throw new ClosedChannelException();
        }
    }

    private Carrier connected() throws ClosedChannelException {
        requireOpen();
        Carrier own = carrier;
        if (own == null) {
            throw new NotYetConnectedException();
        }
        return own;
    }

    // Connecting.

    private void requireUnconnected() throws ClosedChannelException {
        requireOpen();
        if (dial != null) {
            throw new ConnectionPendingException();
        }
    }

    @Override
    public SocketChannel bind(@Nullable SocketAddress address) throws IOException {
        synchronized (lock) {
            requireUnconnected();
            if (wasConnected()) {
                throw new AlreadyBoundException();
            }
            local = kernel().bind(address).getLocalAddress();
        }
        return this;
    }

    @Override
    public boolean connect(SocketAddress address) throws IOException {
        return connect(address, 0);
    }

    /** A timeout of 0 is none. It starts once Weft is loaded. */
    boolean connect(SocketAddress address, int timeoutMillis) throws IOException {
        SocketAddress server = Dial.destination(address, isUnix);
        Dial started;
        synchronized (lock) {
            requireUnconnected();
            if (wasConnected()) {
                throw new AlreadyConnectedException();
            }
            started = new Dial(reach, kernel(), server, this::refreshKeys);
            started.start(keys.stream()
                    .filter(WeftKey::isValid)
                    .findFirst()
                    .map(key -> key.selector().domain)
                    .orElseGet(reach::sharedSlot));
            dial = started;
            remote = server;
        }
        refreshKeys();
        return (isBlocking() || started.isOver()) && finish(started, Wait.of(timeoutMillis));
    }

    @Override
    public boolean finishConnect() throws IOException {
        Dial pending = dial;
        requireOpen();
        if (pending == null && !wasConnected()) {
            throw new NoConnectionPendingException();
        }
        return pending == null || finish(pending, Wait.ENDLESS);
    }

    private boolean finish(Dial pending, Wait wait) throws IOException {
        try {
            boolean isUp = pending.finish(isBlocking(), wait);
            if (isUp) {
                establish(pending);
            }
            return isUp;
        } catch (InterruptedException interrupt) {
            throw Wait.closeByInterrupt(this);
        } catch (IOException fault) {
            close();
            throw fault;
        }
    }

    private void establish(Dial over) throws IOException {
        synchronized (lock) {
            if (!isOpen()) {
                throw new AsynchronousCloseException();
            }

            Connection connection = over.connection();
            if (carrier == null) {
                local = connection == null ? kernel().getLocalAddress() : over.local();
                carrier = connection == null ? new KernelCarrier(this, kernel()) : new WeftCarrier(this, connection);
                dial = null;
            }
        }
        refreshKeys();
    }

    @Override
    public boolean isConnected() {
        return wasConnected() && isOpen();
    }

    @Override
    public boolean isConnectionPending() {
        return dial != null && isOpen();
    }

    @Override
    public @Nullable SocketAddress getLocalAddress() throws IOException {
        requireOpen();
        return dial != null ? kernel().getLocalAddress() : local;
    }

    @Override
    public @Nullable SocketAddress getRemoteAddress() throws IOException {
        requireOpen();
        return remote;
    }

    // What a socket tells even after its close.

    @Nullable
    InetSocketAddress lastLocal() {
        return (InetSocketAddress) local;
    }

    @Nullable
    InetSocketAddress lastRemote() {
        return (InetSocketAddress) remote;
    }

    boolean wasConnected() {
        return carrier != null;
    }

    boolean isShut(boolean input) {
        return input ? inputShut : outputShut;
    }

    /** The kernel's socket, if that carries the connection or yet may; otherwise null. */
    @Nullable
    Socket kernelSocket() {
        return carrier instanceof WeftCarrier ? null : kernel().socket();
    }

    // Reading and writing.

    @Override
    public int read(ByteBuffer target) throws IOException {
        return read(target, 0);
    }

    /** As {@link Carrier#read(ByteBuffer, int)}. */
    int read(ByteBuffer target, int timeoutMillis) throws IOException {
        return connected().read(target, timeoutMillis);
    }

    @Override
    public long read(ByteBuffer[] targets, int first, int count) throws IOException {
        Objects.checkFromIndexSize(first, count, targets.length);
        return connected().read(targets, first, count);
    }

    int available() throws IOException {
        Carrier own = connected();
        return inputShut ? 0 : own.available();
    }

    private Carrier forWriting() throws ClosedChannelException {
        if (outputShut) {
            throw new ClosedChannelException();
        }
        return connected();
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        return forWriting().write(source);
    }

    @Override
    public long write(ByteBuffer[] sources, int first, int count) throws IOException {
        Objects.checkFromIndexSize(first, count, sources.length);
        return forWriting().write(sources, first, count);
    }

    @Override
    public SocketChannel shutdownInput() throws IOException {
        connected().shutdownInput();
        inputShut = true;
        return this;
    }

    @Override
    public SocketChannel shutdownOutput() throws IOException {
        connected().shutdownOutput();
        outputShut = true;
        return this;
    }

    // Options.

    @Override
    public <T> SocketChannel setOption(SocketOption<T> option, T value) throws IOException {
        requireOpen();
        if (options != null) {
            options.set(option, value);
        } else {
            kernel().setOption(option, value);
        }
        if (option.equals(StandardSocketOptions.SO_LINGER)) {
            abortsAtClose = Integer.valueOf(0).equals(value);
        }
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        requireOpen();
        return options != null ? options.get(option) : kernel().getOption(option);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return options != null ? options.supported() : kernel().supportedOptions();
    }

    @Override
    public Socket socket() {
        if (isUnix) {
            throw new UnsupportedOperationException("Not supported");
        }
        synchronized (lock) {
            if (socket == null) {
                socket = ChannelSocket.of(this);
            }
            return socket;
        }
    }

    @Override
    protected void implConfigureBlocking(boolean block) throws IOException {
        if (block) {
            keys.forEach(WeftKey::cancelKernelKey);
        }
        if (kernel != null) {
            kernel.configureBlocking(block);
        }
    }

    @Override
    protected void implCloseSelectableChannel() throws IOException {
        Phase last;
        synchronized (lock) {
            last = phase();
        }
        try (kernel) {
            if (last instanceof Dial pending) {
                pending.close(abortsAtClose);
            } else if (last instanceof WeftCarrier weft) {
                weft.connection.close(abortsAtClose);
            }
        }
    }

    // For selectors.

    private void refreshKeys() {
        keys.forEach(WeftKey::refresh);
    }

    @Override
    public void joined(WeftKey key) {
        if (carrier instanceof WeftCarrier weft
                && keys.isEmpty()
                && !key.selector().holdsListenerOf(weft.weftPart())) {
            weft.connection.moveTo(key.selector().domain);
        }
        keys.add(key);
        key.refresh();
    }

    @Override
    public void left(WeftKey key) {
        keys.remove(key);
    }

    @Override
    public Phase phase() {
        // In this order, since the carrier is set before the dial is cleared.
        Dial pending = dial;
        Carrier own = carrier;
        return own != null ? own : pending != null ? pending : Phase.UNCONNECTED;
    }

    @Override
    public String toString() {
        return "channel on " + (carrier instanceof WeftCarrier ? "Weft" : "the kernel") + " from " + local + " to "
                + remote;
    }
}
