package io.weft.provider.efa.udp;

import java.util.ArrayDeque;

/** Spare datagrams of two sizes, shared by an endpoint's paths and made on demand. Used under the gate. */
final class DatagramPool {
    static final int SMALL = 1472;

    private static final int SPARE_BYTES = 4 << 20;

    private final ArrayDeque<Datagram> small = new ArrayDeque<>(2);
    private final ArrayDeque<Datagram> large = new ArrayDeque<>(2);
    private final int largeSize;
    private int spareBytes;

    DatagramPool(int largeSize) {
        this.largeSize = largeSize;
    }

    Datagram take(int size) {
        Datagram datagram = (size <= SMALL ? small : large).pollLast();
        if (datagram == null) {
            datagram = new Datagram(size <= SMALL ? SMALL : largeSize);
        } else {
            spareBytes -= datagram.bytes.capacity();
        }
        datagram.bytes.clear();
        datagram.state = Datagram.State.WAITING;
        datagram.length = Datagram.BODY;
        return datagram;
    }

    void give(Datagram datagram) {
        if (spareBytes < SPARE_BYTES) {
            spareBytes += datagram.bytes.capacity();
            (datagram.bytes.capacity() == SMALL ? small : large).addLast(datagram);
        }
    }
}
