package io.weft.provider.tcp;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.spi.CommonSettings;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Source;
import io.weft.spi.support.Protocol;
import io.weft.spi.support.SocketAcceptor;
import io.weft.spi.support.Sockets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Objects;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** A listening socket, which turns connections into requests. Used under the gate. */
final class Doorway {
    private final TcpDomain domain;
    private final @Nullable SSLContext tls;
    private final Consumer<Visitor> host;
    private final Duration peerTimeout;
    private final SocketAcceptor acceptor;
    final InetSocketAddress address;

    /** The host gets each visitor whose request has arrived, and answers it within the call or later. */
    Doorway(TcpDomain domain, EndpointSpec spec, Consumer<Visitor> host) {
        this.domain = domain;
        this.host = host;
        tls = TcpDomain.usableTls(spec);
        peerTimeout = domain.setting(CommonSettings.PEER_TIMEOUT);
        InetSocketAddress wanted = spec.localSocket();
        ServerSocketChannel server;
        try {
            server = ServerSocketChannel.open(Sockets.family(wanted));
        } catch (IOException | UnsupportedOperationException fault) {
            throw Sockets.cannotBind(wanted, fault);
        }
        acceptor = new SocketAcceptor(domain.context, server, wanted, Visitor::new);
        address = new InetSocketAddress(wanted.getAddress(), server.socket().getLocalPort());
    }

    void close() {
        acceptor.close();
    }

    /** An accepted socket, until it is admitted or turned away. All that time it counts as an unfinished handshake. */
    final class Visitor implements Source, SocketAcceptor.Handshake {
        final InetSocketAddress remote;
        final InetAddress dialledHost;
        private final Pipe pipe;
        private final Greeting.Reader reader = new Greeting.Reader();
        private @Nullable Greeting request;
        private boolean tuned;
        private boolean over;

        private Visitor(SocketChannel socket) {
            remote = (InetSocketAddress) socket.socket().getRemoteSocketAddress();
            dialledHost = socket.socket().getLocalAddress();
            pipe = new Pipe(domain, socket, tls, false, this);
        }

        Greeting request() {
            return Objects.requireNonNull(request);
        }

        @Override
        public int poll() {
            if (request != null) {
                return 0;
            }
            try {
                if (!tuned) {
                    tuned = true;
                    pipe.tune(pipe.socket.socket().getInetAddress(), peerTimeout);
                }
                Greeting greeting = reader.read(pipe.stream);
                if (greeting == null) {
                    pipe.await(true, !pipe.stream.flush());
                    return 0;
                }
                Protocol.require(greeting.type() == Greeting.REQUEST, "it began with something other than a request");
                request = greeting;
                pipe.await(0);
                host.accept(this);
            } catch (IOException | WeftException fault) {
                Pipe.explain(fault, ErrorCode.DISCONNECTED, remote);
                abandon();
            }
            return 1;
        }

        /** Gives the socket to a channel, which sends the answer. */
        void admit(TcpChannel channel, Dialect dialect, byte[] answer) {
            if (leave()) {
                ByteBuffer greeting = Greeting.encode(Greeting.ACCEPT, answer);
                channel.start(pipe, request().frameOrder(), dialect, greeting, new byte[0]);
            } else {
                channel.loseSoon(new Failure(ErrorCode.TIMED_OUT, "the request was given up before it was accepted"));
            }
        }

        void refuse(byte[] answer) {
            if (leave()) {
                try {
                    // The send buffer has held nothing but a handshake, so one write takes it all.
                    pipe.greet(Greeting.encode(Greeting.REFUSE, answer));
                } catch (IOException gone) {
                    // Nobody is left to refuse.
                }
                pipe.close();
            }
        }

        @Override
        public void abandon() {
            if (request != null) {
                refuse(new byte[0]);
            } else if (leave()) {
                pipe.close();
            }
        }

        private boolean leave() {
            boolean waiting = !over;
            over = true;
            acceptor.finished(this);
            return waiting;
        }
    }
}
