package io.weft.provider.tcp;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.spi.Source;
import io.weft.spi.Watch;
import io.weft.spi.support.ByteStream;
import io.weft.spi.support.Sockets;
import io.weft.spi.support.ThrottledLog;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** One socket and its watch, which pass from a handshake to a channel. Used under the gate. */
final class Pipe implements Source {
    private static final ThrottledLog LOG = new ThrottledLog(TcpProvider.class);
    private static final int KEEPALIVE_PROBES = 3;
    private static final int LONGEST_KEEPALIVE_SECONDS = 32_767;
    private static final int READS_AT_CLOSE = 64;
    /** Loopback has no delay to cover, and the megabytes that the kernel would buffer only fall out of the caches. */
    private static final int LOOPBACK_SEND_BUFFER = 256 * 1024;

    final SocketChannel socket;
    final Watch watch;
    final ByteStream stream;

    private Source user;
    private boolean due = true;
    private int interest = SelectionKey.OP_READ;

    /** Takes over a non-blocking socket. */
    Pipe(TcpDomain domain, SocketChannel socket, @Nullable SSLContext tls, boolean dialled, Source user) {
        this.socket = socket;
        this.user = user;
        watch = domain.context.watch(this, Cost.SYSCALL, socket);
        stream = ByteStream.over(socket, tls, dialled, domain.context, watch);
    }

    /** Turns off the delay of small writes, and has the kernel notice a host that vanishes while all is idle. */
    void tune(InetAddress remote, Duration peerTimeout) throws IOException {
        if (remote.isLoopbackAddress()) {
            socket.setOption(StandardSocketOptions.SO_SNDBUF, LOOPBACK_SEND_BUFFER);
        }
        socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
        socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
        int step = (int)
                Math.max(1, Math.min(peerTimeout.toSeconds() / (KEEPALIVE_PROBES + 1), LONGEST_KEEPALIVE_SECONDS));
        // Found by name, because containers need not export jdk.net, and not every system has them.
        for (SocketOption<?> option : socket.supportedOptions()) {
            switch (option.name()) {
                case "TCP_KEEPIDLE", "TCP_KEEPINTERVAL" -> set(option, step);
                case "TCP_KEEPCOUNT" -> set(option, KEEPALIVE_PROBES);
                default -> {}
            }
        }
    }

    private <T> void set(SocketOption<T> option, int value) throws IOException {
        socket.setOption(option, option.type().cast(value));
    }

    /** More than the socket can hold. The JDK reports half of what Linux has set aside. */
    long mostUnread() {
        try {
            return 2L * socket.getOption(StandardSocketOptions.SO_RCVBUF) + StagingPool.SIZE;
        } catch (IOException broken) {
            return 0;
        }
    }

    void handTo(Source next) {
        user = next;
        pollAgain();
    }

    /** Asks for a poll that the socket's readiness would not bring. */
    void pollAgain() {
        due = true;
        watch.heat();
    }

    @Override
    public int poll() {
        due = false;
        int work = user.poll();
        due |= work > 0;
        return work;
    }

    @Override
    public boolean arm() {
        return !due;
    }

    void await(boolean readable, boolean writable) {
        await((readable ? SelectionKey.OP_READ : 0) | (writable ? SelectionKey.OP_WRITE : 0));
    }

    void await(int operations) {
        if (interest != operations) {
            interest = operations;
            watch.interest(operations);
        }
    }

    /** Writes what is left of a greeting. True if it is all out; otherwise the watch waits for what is needed. */
    boolean greet(ByteBuffer greeting) throws IOException {
        if (greeting.hasRemaining()) {
            stream.write(greeting);
        }
        boolean flushed = stream.flush();
        await(true, !flushed || (greeting.hasRemaining() && !stream.isHandshaking()));
        return flushed && !greeting.hasRemaining();
    }

    /** Ends the stream in order if it can: closing a socket with unread bytes resets it, and drops the unsent ones. */
    void close() {
        if (socket.isConnected() && socket.isOpen()) {
            try {
                socket.shutdownOutput();
                ByteBuffer unread = ByteBuffer.allocate(4096);
                int reads = 0;
                while (reads < READS_AT_CLOSE && socket.read(unread.clear()) > 0) {
                    reads++;
                }
            } catch (IOException alreadyBroken) {
                // There is no order left to keep.
            }
        }
        watch.close();
    }

    /** Says why a connection ends, and logs it unless the peer merely went away. */
    static Failure explain(Exception fault, ErrorCode usual, InetSocketAddress peer) {
        ErrorCode code = fault instanceof WeftException known
                ? known.code()
                : fault instanceof SSLException ? ErrorCode.UNAUTHORIZED : usual;
        Failure failure = new Failure(code, Address.of(TcpProvider.NAME, peer) + ": " + Sockets.explain(fault));
        if (code != usual) {
            LOG.warn("dropped the connection with " + failure.message());
        }
        return failure;
    }
}
