package io.weft.core.sockets;

import io.weft.api.Address;
import io.weft.api.WeftException;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamListener;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketImpl;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What stands behind a {@link Socket} or a {@link ServerSocket}, which keep the rules of their own states. Thread-safe:
 * its lock guards the handles and is never held while waiting, so that a close ends any wait.
 */
final class StreamSocketImpl extends SocketImpl {
    private static final int LONGEST_BACKLOG = 4096;

    private final Supplier<SocketDomain> domains;
    private final Set<SocketOption<?>> options;
    private final SocketSettings settings = new SocketSettings();

    private @Nullable SocketHandles handles;
    private @Nullable StreamEndpoint endpoint;
    private @Nullable StreamListener listener;
    private @Nullable OutputStream output;
    private @Nullable InetSocketAddress local;
    private List<InetAddress> otherHosts = List.of();
    private boolean closed;

    StreamSocketImpl(Supplier<SocketDomain> domains, Set<SocketOption<?>> options) {
        this.domains = domains;
        this.options = options;
    }

    @Override
    protected void create(boolean stream) {}

    @Override
    protected synchronized void bind(InetAddress host, int wanted) {
        local = new InetSocketAddress(host, wanted);
        address = host;
        localport = wanted;
    }

    @Override
    protected void connect(String host, int remotePort) throws IOException {
        connect(new InetSocketAddress(host, remotePort), 0);
    }

    @Override
    protected void connect(InetAddress host, int remotePort) throws IOException {
        connect(new InetSocketAddress(host, remotePort), 0);
    }

    @Override
    protected void connect(SocketAddress target, int timeoutMillis) throws IOException {
        InetSocketAddress remote = (InetSocketAddress) target;
        if (remote.isUnresolved()) {
            throw new UnknownHostException(remote.getHostName());
        }
        Deadline deadline = Deadline.of(timeoutMillis);
        boolean up = false;
        try {
            StreamEndpoint dialled = dial(remote);
            up = dialled.awaitConnected(deadline.left());
            if (!up) {
                throw new SocketTimeoutException("Connect timed out");
            }
            established(dialled, reached(dialled, remote));
        } catch (WeftException fault) {
            throw IoFaults.ofSetUp(fault);
        } catch (InterruptedException interrupt) {
            throw IoFaults.interrupted(0);
        } finally {
            if (!up) {
                close();
            }
        }
    }

    private synchronized StreamEndpoint dial(InetSocketAddress remote) throws IOException {
        List<InetAddress> hosts = Stream.concat(Stream.of(remote.getAddress()), otherHosts.stream())
                .toList();
        endpoint = open().keep(open().domain().connect(hosts, remote.getPort(), local, settings.sizes()));
        return endpoint;
    }

    /** The other addresses of the name that it is about to connect to. */
    synchronized void alsoTry(List<InetAddress> hosts) {
        otherHosts = hosts;
    }

    private synchronized InetSocketAddress reached(StreamEndpoint dialled, InetSocketAddress remote) {
        return otherHosts.stream()
                .filter(host -> dialled.peer().port() != Address.NO_PORT
                        && host.equals(dialled.peer().toSocketAddress().getAddress()))
                .findFirst()
                .map(host -> new InetSocketAddress(host, remote.getPort()))
                .orElse(remote);
    }

    private synchronized SocketHandles open() throws SocketException {
        requireOpen();
        if (handles == null) {
            handles = new SocketHandles(this, domains.get(), settings);
        }
        return handles;
    }

    private synchronized void established(StreamEndpoint connected, InetSocketAddress remote) {
        local = SocketDomain.socketAddress(connected.address());
        localport = local.getPort();
        address = remote.getAddress();
        port = remote.getPort();
        output = new StreamOutput(connected, this);
        settings.fixSizes(connected.options());
    }

    @Override
    protected synchronized void listen(int backlog) throws IOException {
        InetSocketAddress wanted = Objects.requireNonNull(local);
        try {
            listener =
                    open().keep(open().domain().listen(wanted, settings.sizes(), Math.min(backlog, LONGEST_BACKLOG)));
            localport = SocketDomain.socketAddress(listener.address()).getPort();
        } catch (WeftException fault) {
            throw IoFaults.ofListening(fault);
        }
    }

    @Override
    protected void accept(SocketImpl accepted) throws IOException {
        Deadline deadline = Deadline.of(settings.timeoutMillis());
        try {
            while (!handOver((StreamSocketImpl) accepted)) {
                if (!listener().await(deadline.left())) {
                    throw new SocketTimeoutException("Accept timed out");
                }
            }
        } catch (WeftException fault) {
            throw IoFaults.ofTransfer(fault);
        } catch (InterruptedException interrupt) {
            throw IoFaults.interrupted(0);
        }
    }

    private synchronized boolean handOver(StreamSocketImpl accepted) throws SocketException {
        StreamEndpoint next = listener().accept();
        if (next != null) {
            accepted.adopt(open().domain().share(), next, localport);
        }
        return next != null;
    }

    private synchronized void adopt(SocketDomain shared, StreamEndpoint accepted, int listeningPort) {
        handles = new SocketHandles(this, shared, settings);
        endpoint = handles.keep(accepted);
        established(accepted, SocketDomain.socketAddress(accepted.peer()));
        localport = listeningPort;
    }

    private synchronized void requireOpen() throws SocketException {
        if (closed) {
            throw new SocketException("Socket closed");
        }
    }

    private synchronized StreamListener listener() throws SocketException {
        requireOpen();
        return Objects.requireNonNull(listener);
    }

    private synchronized StreamEndpoint endpoint() throws SocketException {
        requireOpen();
        if (endpoint == null) {
            throw new SocketException("Socket is not connected");
        }
        return endpoint;
    }

    @Override
    protected InputStream getInputStream() throws IOException {
        return new StreamInput(endpoint(), () -> settings.timeoutMillis());
    }

    @Override
    protected synchronized OutputStream getOutputStream() throws IOException {
        requireOpen();
        return Objects.requireNonNull(output);
    }

    @Override
    protected int available() throws IOException {
        return getInputStream().available();
    }

    @Override
    protected void shutdownInput() throws IOException {
        IoFaults.translating(endpoint()::shutdownInput);
    }

    @Override
    protected void shutdownOutput() throws IOException {
        IoFaults.translating(endpoint()::shutdownOutput);
    }

    @Override
    protected void sendUrgentData(int data) throws IOException {
        throw new SocketException("a stream has no urgent data");
    }

    @Override
    public void setOption(int id, Object value) throws SocketException {
        settings.set(id, value);
    }

    @Override
    public synchronized Object getOption(int id) throws SocketException {
        if (id == SO_BINDADDR) {
            return (local != null ? local : new InetSocketAddress(0)).getAddress();
        }
        return settings.get(id);
    }

    @Override
    protected <T> void setOption(SocketOption<T> name, T value) throws IOException {
        if (!name.type().isInstance(value) || !SocketSettings.isInRange(idOf(name), value)) {
            throw new IllegalArgumentException(name + " cannot be " + value);
        }
        settings.set(idOf(name), value);
    }

    @Override
    protected <T> T getOption(SocketOption<T> name) throws IOException {
        return name.type().cast(settings.get(idOf(name)));
    }

    private int idOf(SocketOption<?> name) {
        Integer id = SocketSettings.IDS.get(name);
        if (id == null || !options.contains(name)) {
            throw new UnsupportedOperationException("this socket has no option " + name);
        }
        return id;
    }

    @Override
    protected Set<SocketOption<?>> supportedOptions() {
        return options;
    }

    @Override
    protected void close() {
        SocketHandles open;
        synchronized (this) {
            open = handles;
            closed = true;
        }
        if (open != null) {
            open.close();
        }
    }
}
