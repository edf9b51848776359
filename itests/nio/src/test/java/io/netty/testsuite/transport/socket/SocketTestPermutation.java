package io.netty.testsuite.transport.socket;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.nio.WeftSelectorProvider;
import java.util.List;

/**
 * Gives Netty's suite Weft as its one transport. It hides the suite's class of this name, since test classes come first
 * on the class path. If it did not, {@code NettySuiteTest} would fail for want of connections. Thread-safe.
 */
public final class SocketTestPermutation {
    public static final WeftSelectorProvider WEFT = WeftSelectorProvider.of(Weft.registry(), Hints.any());
    public static final EventLoopGroup LOOPS = new MultiThreadIoEventLoopGroup(
            3, new DefaultThreadFactory("weft-loop", true), NioIoHandler.newFactory(WEFT));

    static final SocketTestPermutation INSTANCE = new SocketTestPermutation();

    private static Bootstrap client() {
        ChannelFactory<Channel> channels = () -> new NioSocketChannel(WEFT);
        return new Bootstrap().group(LOOPS).channelFactory(channels);
    }

    private static ServerBootstrap server() {
        ChannelFactory<ServerChannel> channels = () -> new NioServerSocketChannel(WEFT);
        return new ServerBootstrap().group(LOOPS).channelFactory(channels);
    }

    List<BootstrapFactory<Bootstrap>> clientSocket() {
        return List.of(SocketTestPermutation::client);
    }

    List<BootstrapFactory<ServerBootstrap>> serverSocket() {
        return List.of(SocketTestPermutation::server);
    }

    List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> socket() {
        return List.of(new BootstrapComboFactory<>() {
            @Override
            public ServerBootstrap newServerInstance() {
                return server();
            }

            @Override
            public Bootstrap newClientInstance() {
                return client();
            }
        });
    }

    /** NIO has no TCP Fast Open. */
    List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> socketWithFastOpen() {
        return socket();
    }
}
