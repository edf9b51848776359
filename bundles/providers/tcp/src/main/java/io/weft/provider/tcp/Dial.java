package io.weft.provider.tcp;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.spi.CommonSettings;
import io.weft.spi.Source;
import io.weft.spi.Timer;
import io.weft.spi.support.Protocol;
import io.weft.spi.support.Sockets;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnsupportedAddressTypeException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The dialling side of a handshake, from connecting to the answer, within {@code connect.timeout}. Used under the gate. */
final class Dial implements Source {
    /** Whom to call and what to say. With no local address, the system chooses one. */
    @SuppressWarnings("ArrayRecordComponent")
    record Call(
            @Nullable InetSocketAddress local,
            InetSocketAddress remote,
            @Nullable SSLContext tls,
            byte[] data) {}

    /** Hears the outcome, from a poll or a timer. It then hands the pipe on, cancels the dial, or has it repeated. */
    interface Caller {
        void answered(Pipe pipe, Greeting answer);

        void failed(Failure cause);
    }

    private static final String CONFINED =
            "an endpoint on a loopback address cannot reach other hosts; give it an address on their network";
    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long LONGEST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final TcpDomain domain;
    private final Call call;
    private final Caller caller;
    private final Timer deadline;
    private final Timer pause;
    private final ByteBuffer request;
    private Greeting.Reader reader = new Greeting.Reader();
    private @Nullable Pipe pipe;
    private long pauseNanos = FIRST_PAUSE_NANOS;

    /**
     * Starts to connect.
     *
     * @throws WeftException if there can be no socket for it
     */
    Dial(TcpDomain domain, Call call, Caller caller) {
        this.domain = domain;
        this.call = call;
        this.caller = caller;
        request = Greeting.encode(Greeting.REQUEST, call.data());
        Duration timeout = domain.setting(CommonSettings.CONNECT_TIMEOUT);
        pipe = open();
        deadline = domain.context.timer(() -> caller.failed(new Failure(
                ErrorCode.TIMED_OUT,
                target() + " did not accept within connect.timeout, " + timeout.toMillis() + " ms")));
        deadline.schedule(timeout.toNanos());
        pause = domain.context.timer(this::reopen);
    }

    private Address target() {
        return Address.of(TcpProvider.NAME, call.remote());
    }

    private Pipe open() {
        SocketChannel socket = null;
        try {
            socket = SocketChannel.open(Sockets.family(call.remote()));
            socket.configureBlocking(false);
            if (call.local() != null) {
                socket.bind(call.local());
            }
            return new Pipe(domain, socket, call.tls(), true, this);
        } catch (IOException | UnsupportedAddressTypeException | UnsupportedOperationException fault) {
            if (socket != null) {
                Sockets.close(socket);
            }
            String from = call.local() == null ? "" : " from " + Address.of(TcpProvider.NAME, call.local());
            throw new WeftException(
                    fault instanceof IOException ? ErrorCode.IO : ErrorCode.UNREACHABLE,
                    "cannot connect to " + target() + from + ": " + Sockets.explain(fault),
                    fault);
        }
    }

    private void reopen() {
        try {
            request.rewind();
            reader = new Greeting.Reader();
            pipe = open();
        } catch (WeftException fault) {
            caller.failed(fault.failure());
        }
    }

    @Override
    public int poll() {
        Pipe current = Objects.requireNonNull(pipe);
        try {
            if (!connect(current) || !current.greet(request)) {
                return 0;
            }
            Greeting answer = reader.read(current.stream);
            if (answer == null) {
                return 0;
            }
            Protocol.require(
                    answer.type() == Greeting.ACCEPT || answer.type() == Greeting.REFUSE,
                    "it neither accepted nor refused");
            caller.answered(current, answer);
        } catch (IOException | WeftException fault) {
            caller.failed(Pipe.explain(fault, ErrorCode.UNREACHABLE, call.remote()));
        }
        return 1;
    }

    private boolean connect(Pipe current) throws IOException {
        SocketChannel socket = current.socket;
        if (!socket.isConnected() && !socket.isConnectionPending()) {
            current.tune(call.remote().getAddress(), domain.setting(CommonSettings.PEER_TIMEOUT));
            try {
                socket.connect(call.remote());
            } catch (IOException fault) {
                throw isConfinedToHost() ? new IOException(CONFINED, fault) : fault;
            }
            current.await(SelectionKey.OP_CONNECT);
        }
        return socket.finishConnect();
    }

    private boolean isConfinedToHost() {
        return call.local() != null
                && call.local().getAddress().isLoopbackAddress()
                && !call.remote().getAddress().isLoopbackAddress();
    }

    /** Hangs up, and calls again after a pause that doubles each time. */
    void repeat() {
        hangUp();
        pause.schedule(pauseNanos);
        pauseNanos = Math.min(2 * pauseNanos, LONGEST_PAUSE_NANOS);
    }

    /** Ends the dial, and closes its socket unless that is the one to keep. */
    @SuppressWarnings("ReferenceEquality")
    void end(@Nullable Pipe keep) {
        deadline.cancel();
        pause.cancel();
        if (pipe != keep) {
            hangUp();
        }
    }

    private void hangUp() {
        if (pipe != null) {
            pipe.close();
            pipe = null;
        }
    }
}
