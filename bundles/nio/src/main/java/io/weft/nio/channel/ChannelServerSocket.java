package io.weft.nio.channel;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.IllegalBlockingModeException;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnresolvedAddressException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A server channel's {@code socket()}, whose options are those of the kernel's. Thread-safe. */
@SuppressWarnings("UnsynchronizedOverridesSynchronized") // The channel has the state.
final class ChannelServerSocket extends ServerSocket {
    private final WeftServerChannel channel;
    private final ServerSocket kernel;

    private ChannelServerSocket(WeftServerChannel channel, ServerSocket kernel) throws IOException {
        this.channel = channel;
        this.kernel = kernel;
    }

    static ServerSocket of(WeftServerChannel channel, ServerSocket kernel) {
        try {
            return new ChannelServerSocket(channel, kernel);
        } catch (IOException never) {
            throw new UncheckedIOException(never);
        }
    }

    @Override
    public ServerSocketChannel getChannel() {
        return channel;
    }

    @Override
    public void bind(@Nullable SocketAddress local, int backlog) throws IOException {
        try {
            channel.bind(local, backlog);
        } catch (ClosedChannelException | AlreadyBoundException | UnresolvedAddressException fault) {
            throw ChannelSocket.asSocketFault(fault);
        }
    }

    @Override
    public Socket accept() throws IOException {
        try {
            if (!isBound()) {
                throw new SocketException("Socket is not bound yet");
            }
            SocketChannel accepted =
                    channel.isBlocking() ? channel.accept(Wait.of(kernel.getSoTimeout())) : channel.accept();
            if (accepted == null) {
                throw new IllegalBlockingModeException();
            }
            return accepted.socket();
        } catch (ClosedChannelException closed) {
            throw ChannelSocket.asSocketFault(closed);
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    @Override
    public boolean isClosed() {
        return !channel.isOpen();
    }

    @Override
    public boolean isBound() {
        return kernel.isBound();
    }

    @Override
    public @Nullable InetAddress getInetAddress() {
        return kernel.getInetAddress();
    }

    @Override
    public int getLocalPort() {
        return kernel.getLocalPort();
    }

    @Override
    public void setSoTimeout(int millis) throws SocketException {
        kernel.setSoTimeout(millis);
    }

    @Override
    public int getSoTimeout() throws IOException {
        return kernel.getSoTimeout();
    }

    @Override
    public void setReuseAddress(boolean on) throws SocketException {
        kernel.setReuseAddress(on);
    }

    @Override
    public boolean getReuseAddress() throws SocketException {
        return kernel.getReuseAddress();
    }

    @Override
    public void setReceiveBufferSize(int size) throws SocketException {
        kernel.setReceiveBufferSize(size);
    }

    @Override
    public int getReceiveBufferSize() throws SocketException {
        return kernel.getReceiveBufferSize();
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return kernel.getOption(option);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return kernel.supportedOptions();
    }

    @Override
    public <T> ServerSocket setOption(SocketOption<T> option, T value) throws IOException {
        kernel.setOption(option, value);
        return this;
    }

    @Override
    public String toString() {
        return "socket of a " + channel;
    }
}
