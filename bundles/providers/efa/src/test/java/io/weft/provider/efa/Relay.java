package io.weft.provider.efa;

import io.weft.api.Address;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * Stands between one client at a time and a server, so that they share an address, and records what clients send. Like a
 * firewall, it drops the knocks, which come from other ports.
 */
final class Relay implements AutoCloseable {
    private static final int KIND = 2;
    private static final byte KNOCK = 4;

    final List<byte[]> recorded = new CopyOnWriteArrayList<>();
    volatile boolean cut;
    private final DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress());
    private final InetSocketAddress server;

    Relay(Address server) throws IOException {
        this.server = server.toSocketAddress();
        Thread thread = new Thread(this::run, "relay");
        thread.setDaemon(true);
        thread.start();
    }

    Address address() {
        return Address.of("efa", (InetSocketAddress) socket.getLocalSocketAddress());
    }

    void toServer(byte[] bytes) throws IOException {
        socket.send(new DatagramPacket(bytes, bytes.length, server));
    }

    private void run() {
        SocketAddress client = null;
        byte[] space = new byte[1 << 16];
        while (!socket.isClosed()) {
            try {
                DatagramPacket packet = new DatagramPacket(space, space.length);
                socket.receive(packet);
                if (space[KIND] == KNOCK) {
                    continue;
                }
                boolean answer = packet.getSocketAddress().equals(server);
                if (!answer) {
                    client = packet.getSocketAddress();
                }
                if (!cut && client != null) {
                    if (!answer) {
                        recorded.add(Arrays.copyOf(space, packet.getLength()));
                    }
                    packet.setSocketAddress(answer ? client : server);
                    socket.send(packet);
                }
            } catch (IOException closed) {
                return;
            }
        }
    }

    @Override
    public void close() {
        socket.close();
    }
}
