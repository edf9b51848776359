package io.weft.provider.efa.udp;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;

/** The last step of a send, which a test replaces with one that loses, repeats and reorders. Used under the gate. */
public interface Network {
    Network REAL = (socket, datagram, target) -> socket.send(datagram, target) > 0;

    /** Returns false if the socket is full. */
    boolean send(DatagramChannel socket, ByteBuffer datagram, InetSocketAddress target) throws IOException;
}
