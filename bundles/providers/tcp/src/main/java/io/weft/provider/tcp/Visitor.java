package io.weft.provider.tcp;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.spi.Connection;
import io.weft.spi.Inbox;
import io.weft.spi.Listener;
import io.weft.spi.Source;
import io.weft.spi.support.Protocol;
import io.weft.spi.support.SocketAcceptor;
import io.weft.spi.support.TcpSocket;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** An accepted socket, until it is admitted or turned away. All that time it counts as an unfinished handshake. */
final class Visitor implements Source, SocketAcceptor.Handshake, Listener.Request {
    final InetSocketAddress remote;
    final InetAddress dialledHost;
    private final TcpDomain domain;
    private final Consumer<Visitor> host;
    private final Consumer<Visitor> whenOver;
    private final TcpSocket socket;
    private final Greeting.Reader reader = new Greeting.Reader();
    private @Nullable Greeting request;
    private boolean over;

    Visitor(
            TcpDomain domain,
            SocketChannel accepted,
            @Nullable SSLContext tls,
            Consumer<Visitor> host,
            Consumer<Visitor> whenOver) {
        this.domain = domain;
        this.host = host;
        this.whenOver = whenOver;
        socket = domain.tuned(TcpSocket.accepted(domain.context, accepted, tls, Cost.SYSCALL, this));
        remote = socket.remote;
        dialledHost = socket.local().getAddress();
    }

    byte[] binding() {
        return socket.stream.binding();
    }

    @Override
    public Address peer() {
        return Address.of(TcpProvider.NAME, remote);
    }

    @Override
    public byte[] data() {
        return Objects.requireNonNull(request).data();
    }

    @Override
    public int poll() {
        if (request != null) {
            return 0;
        }
        try {
            Greeting greeting = socket.connect() ? reader.read(socket.stream) : null;
            if (greeting == null) {
                socket.await(true, !socket.stream.flush());
                return 0;
            }
            Protocol.require(greeting.type() == Greeting.REQUEST, "it began with something other than a request");
            request = greeting;
            socket.await(false, false);
            host.accept(this);
        } catch (IOException | WeftException fault) {
            TcpDomain.explain(fault, ErrorCode.DISCONNECTED, remote);
            abandon();
        }
        return 1;
    }

    @Override
    public Connection accept(byte[] data, Inbox inbox) {
        TcpChannel channel = new TcpChannel(domain, remote, () -> {});
        channel.deliverTo(inbox);
        admit(channel, Dialect.CONNECTED, data);
        return channel;
    }

    /** Gives the socket to a channel, which sends the answer. */
    void admit(TcpChannel channel, Dialect dialect, byte[] answer) {
        if (leave()) {
            ByteBuffer greeting = Greeting.encode(Greeting.ACCEPT, answer);
            channel.start(socket, Objects.requireNonNull(request).frameOrder(), dialect, greeting, new byte[0]);
        } else {
            channel.loseSoon(new Failure(ErrorCode.TIMED_OUT, "the request was given up before it was accepted"));
        }
    }

    @Override
    public void reject(byte[] answer) {
        if (leave()) {
            try {
                // The send buffer has held nothing but a handshake, so one write takes it all.
                socket.write(Greeting.encode(Greeting.REFUSE, answer));
            } catch (IOException gone) {
                // Nobody is left to refuse.
            }
            socket.close();
        }
    }

    @Override
    public void abandon() {
        if (request != null) {
            reject(new byte[0]);
        } else if (leave()) {
            socket.close();
        }
    }

    private boolean leave() {
        boolean waiting = !over;
        over = true;
        whenOver.accept(this);
        return waiting;
    }
}
