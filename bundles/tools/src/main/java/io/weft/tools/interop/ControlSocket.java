package io.weft.tools.interop;

import io.weft.api.Address;
import io.weft.tools.support.CommandFailure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.Consumer;

/**
 * The TCP connection beside the fabric, over which {@code fi_pingpong}'s two sides swap names and keep in step. C reads
 * each field with one call, so each is written with one. Not thread-safe.
 */
final class ControlSocket implements AutoCloseable {
    private static final int COUNT_SIZE = 10;

    private final Socket socket;
    private final boolean client;

    private ControlSocket(SocketChannel channel, boolean client) {
        socket = channel.socket();
        this.client = client;
    }

    static ControlSocket connect(InetSocketAddress server, int localPort) throws IOException {
        SocketChannel channel = SocketChannel.open();
        try {
            if (localPort != 0) {
                channel.bind(new InetSocketAddress(localPort));
            }
            channel.socket().connect(server, (int) Dialogue.PATIENCE.toMillis());
        } catch (IOException fault) {
            channel.close();
            throw new CommandFailure("cannot reach the server at " + text(server) + ": " + fault.getMessage(), fault);
        }
        return new ControlSocket(channel, true);
    }

    /** Waits for one client, without limit. */
    static ControlSocket accept(InetSocketAddress local, Consumer<String> whenListening) throws IOException {
        try (ServerSocketChannel server = ServerSocketChannel.open()) {
            try {
                server.bind(local);
            } catch (IOException fault) {
                throw new CommandFailure("cannot listen at " + text(local) + ": " + fault.getMessage(), fault);
            }
            whenListening.accept(text((InetSocketAddress) server.getLocalAddress()));
            return new ControlSocket(server.accept(), false);
        }
    }

    private static String text(InetSocketAddress address) {
        return address.getAddress().getHostAddress() + " port " + address.getPort();
    }

    /** The address that the client reached, which serves even if the server listens on all. */
    InetAddress localHost() {
        return socket.getLocalAddress();
    }

    /** A name is its big-endian length, its format in the host's order, and its bytes. */
    void sendName(Address address) throws IOException {
        byte[] name = SocketName.encode(address);
        write(ByteBuffer.allocate(2 * Integer.BYTES + name.length)
                .putInt(name.length)
                .order(ByteOrder.nativeOrder())
                .putInt(SocketName.formatOf(name))
                .put(name)
                .array());
    }

    InetSocketAddress receiveName() throws IOException {
        int length = ByteBuffer.wrap(read(2 * Integer.BYTES)).getInt();
        return SocketName.decode(read(length < 0 || length > SocketName.MAX_SIZE ? 0 : length));
    }

    void synchronize() throws IOException {
        if (client) {
            write(field("q"));
            expect("a");
        } else {
            expect("q");
            write(field("a"));
        }
    }

    /** The client says how many replies it got. */
    void compareCounts(int rounds) throws IOException {
        byte[] count = Arrays.copyOf(field(Integer.toString(rounds)), COUNT_SIZE);
        if (client) {
            write(count);
            expect("cnt ok");
        } else if (Arrays.equals(read(COUNT_SIZE), count)) {
            write(field("cnt ok"));
        } else {
            throw outOfStep();
        }
    }

    private static byte[] field(String text) {
        return (text + "\0").getBytes(StandardCharsets.US_ASCII);
    }

    private void expect(String text) throws IOException {
        byte[] wanted = field(text);
        if (!Arrays.equals(read(wanted.length), wanted)) {
            throw outOfStep();
        }
    }

    private static CommandFailure outOfStep() {
        return new CommandFailure("the peer is out of step: give both sides the same -e, -I and -S");
    }

    private void write(byte[] bytes) throws IOException {
        socket.setTcpNoDelay(true);
        socket.getOutputStream().write(bytes);
    }

    private byte[] read(int length) throws IOException {
        socket.setSoTimeout((int) Dialogue.PATIENCE.toMillis());
        byte[] bytes = socket.getInputStream().readNBytes(length);
        if (bytes.length < length) {
            throw new CommandFailure("the peer closed the control connection");
        }
        return bytes;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
