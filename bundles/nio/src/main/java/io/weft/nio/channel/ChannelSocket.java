package io.weft.nio.channel;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketImpl;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnresolvedAddressException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A channel's {@code socket()}. Thread-safe. */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // The channel has the state.
final class ChannelSocket extends Socket {
    private final class Input extends InputStream {
        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer target = ByteBuffer.wrap(bytes, offset, length);
            requireBlocking();
            try {
                return length == 0 ? 0 : channel.isShut(true) ? -1 : channel.read(target, timeoutMillis);
            } catch (ClosedChannelException closed) {
                throw asSocketFault(closed);
            }
        }

        @Override
        public int available() throws IOException {
            try {
                return channel.available();
            } catch (ClosedChannelException closed) {
                throw asSocketFault(closed);
            }
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }

    private final class Output extends OutputStream {
        @Override
        public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            ByteBuffer source = ByteBuffer.wrap(bytes, offset, length);
            requireBlocking();
            try {
                while (source.hasRemaining()) {
                    channel.write(source);
                }
            } catch (ClosedChannelException closed) {
                throw asSocketFault(closed);
            }
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }

    private final WeftSocketChannel channel;
    private volatile int timeoutMillis;
    private volatile boolean urgentInline;

    private ChannelSocket(WeftSocketChannel channel) throws SocketException {
        super((SocketImpl) null);
        this.channel = channel;
    }

    static Socket of(WeftSocketChannel channel) {
        try {
            return new ChannelSocket(channel);
        } catch (SocketException never) {
            throw new UncheckedIOException(never);
        }
    }

    /** A channel's fault, as code that was written for sockets expects it. */
    static IOException asSocketFault(Exception fault) {
        if (fault instanceof UnresolvedAddressException) {
            return new UnknownHostException("Unresolved address");
        } else if (fault instanceof ClosedByInterruptException interrupted) {
            return interrupted;
        }
        String message = fault instanceof ClosedChannelException
                ? "Socket is closed"
                : fault instanceof AlreadyBoundException
                        ? "Already bound"
                        : fault instanceof AlreadyConnectedException ? "Already connected" : "Socket is not connected";
        return (IOException) new SocketException(message).initCause(fault);
    }

    private void requireBlocking() {
        if (!channel.isBlocking()) {
            throw new IllegalBlockingModeException();
        }
    }

    private void requireOpen() throws SocketException {
        if (isClosed()) {
            throw new SocketException("Socket is closed");
        }
    }

    private void requireUsable(boolean input) throws SocketException {
        requireOpen();
        if (!channel.isConnected()) {
            throw new SocketException("Socket is not connected");
        } else if (channel.isShut(input)) {
            throw new SocketException("Socket " + (input ? "input" : "output") + " is shutdown");
        }
    }

    @Override
    public SocketChannel getChannel() {
        return channel;
    }

    @Override
    public void connect(SocketAddress remote, int millis) throws IOException {
        if (remote == null || millis < 0) {
            throw new IllegalArgumentException("connect needs an address, and a timeout that is not negative");
        }
        requireBlocking();
        try {
            channel.connect(remote, millis);
        } catch (ClosedChannelException | AlreadyConnectedException | UnresolvedAddressException fault) {
            throw asSocketFault(fault);
        }
    }

    @Override
    public void bind(@Nullable SocketAddress local) throws IOException {
        try {
            channel.bind(local);
        } catch (ClosedChannelException | AlreadyBoundException | UnresolvedAddressException fault) {
            throw asSocketFault(fault);
        }
    }

    @Override
    public @Nullable InetSocketAddress getRemoteSocketAddress() {
        return channel.lastRemote();
    }

    @Override
    public @Nullable InetSocketAddress getLocalSocketAddress() {
        return channel.lastLocal();
    }

    @Override
    public @Nullable InetAddress getInetAddress() {
        InetSocketAddress remote = channel.lastRemote();
        return remote == null ? null : remote.getAddress();
    }

    @Override
    public int getPort() {
        InetSocketAddress remote = channel.lastRemote();
        return remote == null ? 0 : remote.getPort();
    }

    @Override
    public InetAddress getLocalAddress() {
        InetSocketAddress local = channel.lastLocal();
        return (local == null || isClosed() ? new InetSocketAddress(0) : local).getAddress();
    }

    @Override
    public int getLocalPort() {
        InetSocketAddress local = channel.lastLocal();
        return local == null ? -1 : local.getPort();
    }

    @Override
    public InputStream getInputStream() throws IOException {
        requireUsable(true);
        return new Input();
    }

    @Override
    public OutputStream getOutputStream() throws IOException {
        requireUsable(false);
        return new Output();
    }

    @Override
    public void shutdownInput() throws IOException {
        try {
            channel.shutdownInput();
        } catch (ClosedChannelException | NotYetConnectedException fault) {
            throw asSocketFault(fault);
        }
    }

    @Override
    public void shutdownOutput() throws IOException {
        try {
            channel.shutdownOutput();
        } catch (ClosedChannelException | NotYetConnectedException fault) {
            throw asSocketFault(fault);
        }
    }

    @Override
    public boolean isConnected() {
        return channel.wasConnected();
    }

    @Override
    public boolean isBound() {
        return channel.lastLocal() != null;
    }

    @Override
    public boolean isClosed() {
        return !channel.isOpen();
    }

    @Override
    public boolean isInputShutdown() {
        return channel.isShut(true);
    }

    @Override
    public boolean isOutputShutdown() {
        return channel.isShut(false);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    // Options.

    private <T> void set(SocketOption<T> option, T value) throws SocketException {
        try {
            channel.setOption(option, value);
        } catch (IOException fault) {
            throw optionFault(fault);
        }
    }

    private <T> T get(SocketOption<T> option) throws SocketException {
        try {
            return channel.getOption(option);
        } catch (IOException fault) {
            throw optionFault(fault);
        }
    }

    private static SocketException optionFault(IOException fault) {
        return fault instanceof SocketException own ? own : new SocketException("Socket is closed");
    }

    private static int atLeast(int least, int value) {
        if (value < least) {
            throw new IllegalArgumentException("it must be at least " + least + ", not " + value);
        }
        return value;
    }

    @Override
    public <T> Socket setOption(SocketOption<T> option, T value) throws IOException {
        set(option, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return get(option);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return channel.supportedOptions();
    }

    @Override
    public void setTcpNoDelay(boolean value) throws SocketException {
        set(StandardSocketOptions.TCP_NODELAY, value);
    }

    @Override
    public boolean getTcpNoDelay() throws SocketException {
        return get(StandardSocketOptions.TCP_NODELAY);
    }

    @Override
    public void setKeepAlive(boolean value) throws SocketException {
        set(StandardSocketOptions.SO_KEEPALIVE, value);
    }

    @Override
    public boolean getKeepAlive() throws SocketException {
        return get(StandardSocketOptions.SO_KEEPALIVE);
    }

    @Override
    public void setReuseAddress(boolean value) throws SocketException {
        set(StandardSocketOptions.SO_REUSEADDR, value);
    }

    @Override
    public boolean getReuseAddress() throws SocketException {
        return get(StandardSocketOptions.SO_REUSEADDR);
    }

    @Override
    public void setTrafficClass(int value) throws SocketException {
        set(StandardSocketOptions.IP_TOS, value);
    }

    @Override
    public int getTrafficClass() throws SocketException {
        return get(StandardSocketOptions.IP_TOS);
    }

    @Override
    public void setSendBufferSize(int value) throws SocketException {
        set(StandardSocketOptions.SO_SNDBUF, atLeast(1, value));
    }

    @Override
    public int getSendBufferSize() throws SocketException {
        return get(StandardSocketOptions.SO_SNDBUF);
    }

    @Override
    public void setReceiveBufferSize(int value) throws SocketException {
        set(StandardSocketOptions.SO_RCVBUF, atLeast(1, value));
    }

    @Override
    public int getReceiveBufferSize() throws SocketException {
        return get(StandardSocketOptions.SO_RCVBUF);
    }

    @Override
    public void setSoLinger(boolean on, int seconds) throws SocketException {
        set(StandardSocketOptions.SO_LINGER, on ? atLeast(0, seconds) : -1);
    }

    @Override
    public int getSoLinger() throws SocketException {
        return get(StandardSocketOptions.SO_LINGER);
    }

    @Override
    public void setSoTimeout(int millis) throws SocketException {
        requireOpen();
        timeoutMillis = atLeast(0, millis);
    }

    @Override
    public int getSoTimeout() throws SocketException {
        requireOpen();
        return timeoutMillis;
    }

    @Override
    public void setOOBInline(boolean on) throws SocketException {
        requireOpen();
        Socket kernel = channel.kernelSocket();
        if (kernel != null) {
            kernel.setOOBInline(on);
        }
        urgentInline = on;
    }

    @Override
    public boolean getOOBInline() throws SocketException {
        requireOpen();
        return urgentInline;
    }

    @Override
    public void sendUrgentData(int data) throws IOException {
        Socket kernel = channel.kernelSocket();
        if (kernel == null) {
            throw new SocketException("a connection on Weft has no urgent data");
        }
        kernel.sendUrgentData(data);
    }

    @Override
    public String toString() {
        return "socket of a " + channel;
    }
}
