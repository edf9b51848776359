package io.weft.provider.tcp;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.spi.CommonSettings;
import io.weft.spi.Connection;
import io.weft.spi.DomainContext;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Inbox;
import io.weft.spi.Listener;
import io.weft.spi.PortSharing;
import io.weft.spi.Setting;
import io.weft.spi.Span;
import io.weft.spi.Transport;
import io.weft.spi.support.Sockets;
import io.weft.spi.support.TcpSocket;
import io.weft.spi.support.ThrottledLog;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Opens endpoints, and holds what their connections share. Used under the gate. */
final class TcpDomain implements PortSharing {
    private static final ThrottledLog LOG = new ThrottledLog(TcpProvider.class);
    /** Loopback has no delay to cover, and the megabytes that the kernel would buffer only fall out of the caches. */
    private static final int LOOPBACK_SEND_BUFFER = 256 * 1024;

    final DomainContext context;
    final StagingPool staging = new StagingPool();

    // One for each direction, because an arrival can cause a send.
    final Span readSpan = new Span();
    final Span writeSpan = new Span();

    TcpDomain(DomainContext context) {
        this.context = context;
    }

    <T> T setting(Setting<T> setting) {
        return context.settings().get(setting);
    }

    TcpSocket tuned(TcpSocket socket) {
        try {
            socket.keepAlive(setting(CommonSettings.PEER_TIMEOUT));
            if (socket.remote.getAddress().isLoopbackAddress()) {
                socket.channel.setOption(StandardSocketOptions.SO_SNDBUF, LOOPBACK_SEND_BUFFER);
            }
        } catch (IOException alreadyBroken) {
            // Its first read says why.
        }
        return socket;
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

    /** Finds a context that was never initialised now, and not at a peer's first call. */
    static @Nullable SSLContext usableTls(EndpointSpec spec) {
        SSLContext tls = spec.tls();
        try {
            if (tls != null) {
                var unused = tls.createSSLEngine();
            }
            return tls;
        } catch (IllegalStateException unready) {
            throw new WeftException(ErrorCode.INVALID, "the TLS context is unusable: " + unready.getMessage(), unready);
        }
    }

    @Override
    public Transport openTransport(EndpointSpec spec, Transport.Owner owner) {
        return new TcpTransport(this, spec, owner);
    }

    @Override
    public Listener listen(EndpointSpec spec, Listener.Owner owner) {
        return new Doorway(this, spec, owner::requested);
    }

    @Override
    public Connection connect(EndpointSpec spec, Address listener, byte[] data, Inbox inbox) {
        InetSocketAddress local = spec.local() == null ? null : spec.localSocket();
        return connect(
                new Dial.Call(local, Sockets.destination(listener.toSocketAddress()), usableTls(spec), data), inbox);
    }

    @Override
    public Connection connect(
            InetSocketAddress port,
            @Nullable SSLContext tls,
            byte[] preamble,
            UnaryOperator<byte[]> data,
            Inbox inbox) {
        return connect(new Dial.Call(null, port, tls, preamble, data), inbox);
    }

    @Override
    public Runnable adopt(SocketChannel socket, @Nullable SSLContext tls, BiConsumer<Listener.Request, byte[]> host) {
        return new Visitor(this, socket, tls, asking -> host.accept(asking, asking.binding()), over -> {})::abandon;
    }

    private Connection connect(Dial.Call call, Inbox inbox) {
        TcpChannel channel = new TcpChannel(this, call.remote(), () -> {});
        channel.deliverTo(inbox);
        channel.dial(new Dial(this, call, new Dial.Caller() {
            @Override
            public void answered(TcpSocket socket, Greeting answer) {
                if (answer.type() == Greeting.ACCEPT) {
                    channel.start(socket, answer.frameOrder(), Dialect.CONNECTED, null, answer.data());
                } else {
                    channel.close();
                    inbox.rejected(answer.data());
                }
            }

            @Override
            public void failed(Failure cause) {
                channel.lose(cause);
            }
        }));
        return channel;
    }

    @Override
    public void close() {}
}
