package io.weft.nio.channel;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.api.stream.StreamEndpoint;
import io.weft.nio.reach.AddressPair;
import io.weft.nio.reach.DomainSlot;
import io.weft.nio.reach.Fallback;
import io.weft.nio.reach.Held;
import io.weft.nio.reach.Reach;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to connect: by Weft if a listener is known there, and otherwise or after that by TCP. Thread-safe: its
 * lock is never held while waiting.
 */
final class Dial implements Phase {
    /** An application that gives up after so long has met its own timeout, and would meet it again the next time. */
    private static final long LONG_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    private enum Stage {
        ON_WEFT,
        ON_TCP,
        /** It is up or has failed, and the application has yet to hear. */
        OVER
    }

    private final SocketAddress remote;
    private final Reach reach;
    private final SocketChannel kernel;
    private final Runnable whenChanged;

    private volatile Stage stage = Stage.ON_TCP;
    private Reach.@Nullable Way way;
    private long dialledAt;
    private volatile @Nullable Connection connection;
    private @Nullable InetSocketAddress local;
    private volatile @Nullable IOException failure;

    Dial(Reach reach, SocketChannel kernel, SocketAddress remote, Runnable whenChanged) {
        this.reach = reach;
        this.kernel = kernel;
        this.remote = remote;
        this.whenChanged = whenChanged;
    }

    /** Checks an address as the JDK does, and returns the one to dial. */
    static SocketAddress destination(SocketAddress address, boolean isUnix) throws IOException {
        if (isUnix == Objects.requireNonNull(address) instanceof InetSocketAddress) {
            throw new UnsupportedAddressTypeException();
        } else if (!(address instanceof InetSocketAddress server)) {
            return address;
        } else if (server.isUnresolved()) {
            throw new UnresolvedAddressException();
        } else {
            return server.getAddress().isAnyLocalAddress()
                    ? new InetSocketAddress(InetAddress.getLocalHost(), server.getPort())
                    : server;
        }
    }

    boolean isOver() {
        return stage == Stage.OVER;
    }

    /** Null on TCP. */
    @Nullable
    Connection connection() {
        return connection;
    }

    /** Its own address on Weft. */
    InetSocketAddress local() {
        InetSocketAddress bound = Objects.requireNonNull(local);
        return bound.getAddress().isAnyLocalAddress()
                ? new InetSocketAddress(
                        Objects.requireNonNull(connection).stream()
                                .handle
                                .address()
                                .toSocketAddress()
                                .getAddress(),
                        bound.getPort())
                : bound;
    }

    synchronized void start(DomainSlot domain) {
        try {
            if (remote instanceof InetSocketAddress server) {
                tryWeft(domain, server);
            } else {
                startTcp();
            }
        } catch (IOException fault) {
            fail(fault);
        }
    }

    private void tryWeft(DomainSlot domain, InetSocketAddress server) throws IOException {
        Reach.Way found = reach.wayTo(server);
        if (found == null) {
            fallBack(Fallback.NO_LISTENER, null);
            return;
        }
        way = found;
        InetAddress source = found.source(server.getAddress());
        // The kernel's socket keeps the port, so that no other connection has the same addresses.
        try {
            if (kernel.getLocalAddress() == null) {
                kernel.bind(found.isHere() ? new InetSocketAddress(source, 0) : null);
            }
        } catch (BindException noneLeft) {
            // TCP can share a port between servers, and reuse one that waits out its close.
            fallBack(Fallback.NO_PORT, null);
            return;
        }
        InetSocketAddress bound = (InetSocketAddress) kernel.getLocalAddress();
        local = bound.getAddress().isAnyLocalAddress() ? new InetSocketAddress(source, bound.getPort()) : bound;
        try {
            Held<StreamEndpoint> stream = reach.dial(domain, found, new AddressPair(local, server));
            if (stream == null) {
                fallBack(Fallback.UNAVAILABLE, null);
            } else {
                connection = new Connection(stream, false, whenChanged);
                dialledAt = System.nanoTime();
                stage = Stage.ON_WEFT;
            }
        } catch (WeftException fault) {
            fallBack(reach.failed(found, fault), fault);
        }
    }

    /** Takes Weft's answer, if that has come. */
    private synchronized void advance() {
        Connection trying = connection;
        try {
            if (stage == Stage.ON_WEFT && trying != null && trying.isUp()) {
                reach.carried();
                stage = Stage.OVER;
                whenChanged.run();
            }
        } catch (WeftException refused) {
            leaveWeft(refused);
        }
    }

    private synchronized void leaveWeft(WeftException cause) {
        Connection trying = connection;
        if (stage == Stage.ON_WEFT && trying != null) {
            connection = null;
            trying.close(true);
            try {
                fallBack(reach.failed(Objects.requireNonNull(way), cause), cause);
            } catch (IOException fault) {
                fail(fault);
            }
            whenChanged.run();
        }
    }

    private static WeftException tooSlow() {
        return new WeftException(ErrorCode.TIMED_OUT, "the program's timeout was too short for an answer");
    }

    private void fallBack(Fallback reason, @Nullable WeftException cause) throws IOException {
        reach.fallBack(remote, reason, cause);
        startTcp();
    }

    /** A connect that blocks is left to {@link #finishTcp}, which runs outside the lock. */
    private void startTcp() throws IOException {
        stage = !kernel.isBlocking() && kernel.connect(remote) ? Stage.OVER : Stage.ON_TCP;
    }

    private void fail(IOException fault) {
        failure = fault;
        stage = Stage.OVER;
    }

    /** Returns whether it is up. Weft has half of the time, so that TCP still has its turn. */
    boolean finish(boolean blocks, Wait wait) throws IOException, InterruptedException {
        Wait forWeft = wait == Wait.ENDLESS || reach.isStrict() ? wait : wait.half();
        for (advance(); stage == Stage.ON_WEFT; advance()) {
            if (!blocks) {
                return false;
            }
            try {
                awaitAnswer(forWeft);
            } catch (SocketTimeoutException late) {
                if (forWeft == wait) {
                    throw late;
                }
                leaveWeft(tooSlow());
            }
        }
        if (failure != null) {
            throw failure;
        }
        return stage == Stage.OVER || finishTcp(wait);
    }

    private void awaitAnswer(Wait wait) throws InterruptedException, SocketTimeoutException {
        Connection trying = connection;
        try {
            Wait.checkInterrupt();
            if (trying != null) {
                trying.stream().handle.awaitConnected(wait.left("Connect"));
            }
        } catch (WeftException refusedOrClosed) {
            // The next advance takes it.
        }
    }

    private boolean finishTcp(Wait wait) throws IOException {
        if (kernel.isConnectionPending() || kernel.isConnected()) {
            return kernel.finishConnect();
        } else if (wait == Wait.ENDLESS) {
            return kernel.connect(remote);
        }
        kernel.socket().connect(remote, wait.millisLeft("Connect"));
        return true;
    }

    /** Its channel is being closed, and closes the kernel's. */
    synchronized void close(boolean abortive) {
        if (stage == Stage.ON_WEFT && System.nanoTime() - dialledAt > LONG_NANOS) {
            reach.failed(Objects.requireNonNull(way), tooSlow());
        }
        fail(new AsynchronousCloseException());
        Connection trying = connection;
        if (trying != null) {
            trying.close(abortive);
        }
    }

    // For selectors.

    @Override
    public @Nullable SelectableChannel kernelPart() {
        return stage == Stage.ON_TCP ? kernel : null;
    }

    @Override
    public @Nullable Held<StreamEndpoint> weftPart() {
        Connection trying = connection;
        return trying == null ? null : trying.stream();
    }

    @Override
    public int weftInterest(int interest) {
        return stage == Stage.ON_WEFT ? SelectionKey.OP_CONNECT : 0;
    }

    @Override
    public int weftReady(int operations) {
        advance();
        return 0;
    }

    @Override
    public int standing() {
        return !isOver() ? 0 : failure != null ? kernel.validOps() : SelectionKey.OP_CONNECT;
    }
}
