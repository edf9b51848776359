package io.weft.jetty;

import io.weft.nio.WeftSelectorProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.util.concurrent.Executor;
import org.eclipse.jetty.io.SelectorManager;
import org.eclipse.jetty.server.ConnectionFactory;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.annotation.Name;
import org.eclipse.jetty.util.thread.Scheduler;

/** A {@link ServerConnector}, for Jetty 9.4 to 12, that serves Weft's clients and ordinary ones on its port. Thread-safe. */
public final class WeftConnector extends ServerConnector {
    /** For plain HTTP. */
    public WeftConnector(@Name("server") Server server) {
        this(server, new HttpConnectionFactory());
    }

    public WeftConnector(@Name("server") Server server, @Name("factories") ConnectionFactory... factories) {
        super(server, factories);
    }

    /** As Jetty's own {@code jetty-http.xml} makes its connector. A count of -1 leaves the choice to Jetty. */
    public WeftConnector(
            @Name("server") Server server,
            @Name("acceptors") int acceptors,
            @Name("selectors") int selectors,
            @Name("factories") ConnectionFactory... factories) {
        super(server, acceptors, selectors, factories);
    }

    @Override
    protected SelectorManager newSelectorManager(Executor executor, Scheduler scheduler, int selectors) {
        return new ServerConnectorManager(executor, scheduler, selectors) {
            @Override
            protected Selector newSelector() throws IOException {
                return WeftSelectorProvider.shared().openSelector();
            }
        };
    }

    @Override
    public void open() throws IOException {
        if (!isOpen()) {
            ServerSocketChannel channel = WeftSelectorProvider.shared().openServerSocketChannel();
            try {
                channel.setOption(StandardSocketOptions.SO_REUSEADDR, getReuseAddress());
                channel.bind(
                        getHost() == null
                                ? new InetSocketAddress(getPort())
                                : new InetSocketAddress(getHost(), getPort()),
                        getAcceptQueueSize());
                open(channel);
            } catch (IOException | RuntimeException fault) {
                channel.close();
                throw fault;
            }
        }
    }
}
