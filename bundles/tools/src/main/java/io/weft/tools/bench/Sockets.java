package io.weft.tools.bench;

import io.weft.api.Address;
import io.weft.api.FabricRegistry;
import io.weft.api.Hints;
import io.weft.nio.WeftSelectorProvider;
import io.weft.tools.support.Blocks;
import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.Conversation;
import io.weft.tools.support.MessageConversation;
import io.weft.tools.support.Note;
import io.weft.tools.support.Text;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A connection beside a conversation: a socket that blocks, or a channel on a selector. On link it is Weft's, with no
 * fallback, and on tcp the JDK's own. Not thread-safe.
 */
final class Sockets implements Blocks {
    private static final long SILENCE_MILLIS = Conversation.SILENCE_LIMIT.toMillis();

    private final SocketChannel channel;

    /** Null if the channel blocks. */
    private final @Nullable SelectionKey key;

    private Sockets(SocketChannel channel, boolean selects) throws IOException {
        this.channel = channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        key = selects
                ? channel.configureBlocking(false).register(channel.provider().openSelector(), 0)
                : null;
    }

    static Sockets connect(FabricRegistry registry, MessageConversation session, boolean selects, boolean leader)
            throws InterruptedException {
        if (!Set.of("link", "tcp").contains(session.endpoint().info().provider())) {
            throw new CommandFailure("sockets run on link, or for the JDK's own on tcp");
        }
        try {
            return new Sockets(leader ? call(registry, session) : accept(registry, session), selects);
        } catch (IOException fault) {
            throw new CommandFailure("cannot connect a socket: " + Text.explain(fault), fault);
        } catch (NoClassDefFoundError optional) {
            throw new CommandFailure("sockets need the bundle weft-nio", optional);
        }
    }

    private static SocketChannel call(FabricRegistry registry, MessageConversation session)
            throws IOException, InterruptedException {
        Note ports = session.hear();
        InetAddress host = session.endpoint()
                .addresses()
                .lookup(session.peer())
                .toSocketAddress()
                .getAddress();
        var server = new InetSocketAddress(host, (int) ports.number("port", 1, Character.MAX_VALUE));
        SocketChannel channel = provider(registry, session, server, (int) ports.number("link", 1, Character.MAX_VALUE))
                .openSocketChannel();
        channel.connect(server);
        return channel;
    }

    private static SocketChannel accept(FabricRegistry registry, MessageConversation session)
            throws IOException, InterruptedException {
        InetAddress host = session.address().toSocketAddress().getAddress();
        InetSocketAddress local;
        int link;
        // A route names both ports, before either is bound.
        try (var one = new ServerSocket(0, 1, host);
                var other = new ServerSocket(0, 1, host)) {
            local = new InetSocketAddress(host, one.getLocalPort());
            link = other.getLocalPort();
        }
        try (ServerSocketChannel server =
                provider(registry, session, local, link).openServerSocketChannel()) {
            server.bind(local).socket().setSoTimeout((int) SILENCE_MILLIS);
            session.tell(new Note().with("port", local.getPort()).with("link", link));
            return server.socket().accept().getChannel();
        }
    }

    private static SelectorProvider provider(
            FabricRegistry registry, MessageConversation session, InetSocketAddress server, int link) {
        if (session.endpoint().info().provider().equals("tcp")) {
            return SelectorProvider.provider();
        }
        String route = Address.of("tcp", server).toString().replace("tcp://", "") + "="
                + Address.of("weft", new InetSocketAddress(server.getAddress(), link));
        Hints hints = Hints.any()
                .withSettings(session.endpoint().info().hints().settings())
                .withSettings(Map.of("sockets.strict", "true", "sockets.routes", route));
        return WeftSelectorProvider.of(registry, hints);
    }

    @Override
    public void write(ByteBuffer source, int length) {
        source.clear().limit(length);
        try {
            for (channel.write(source); source.hasRemaining(); channel.write(source)) {
                await(SelectionKey.OP_WRITE);
            }
        } catch (IOException fault) {
            throw lost(fault);
        }
        source.clear();
    }

    @Override
    public void read(ByteBuffer target, int length) {
        target.clear().limit(length);
        try {
            while (target.hasRemaining()) {
                await(SelectionKey.OP_READ);
                if (channel.read(target) < 0) {
                    throw new EOFException("it closed its socket");
                }
            }
        } catch (IOException fault) {
            throw lost(fault);
        }
        target.clear();
    }

    private void await(int operation) throws IOException {
        if (key != null) {
            Selector selector = key.interestOps(operation).selector();
            if (selector.select(SILENCE_MILLIS) == 0) {
                throw new SocketTimeoutException("it did not answer");
            }
            selector.selectedKeys().clear();
        }
    }

    private static CommandFailure lost(IOException fault) {
        return new CommandFailure("lost the peer: " + Text.explain(fault), fault);
    }

    void close() {
        try (channel) {
            if (key != null) {
                key.selector().close();
            }
        } catch (IOException fault) {
            throw lost(fault);
        }
    }
}
