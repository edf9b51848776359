package io.weft.ibverbs;

import java.util.List;

/**
 * What one port of a device had when it was probed. Immutable.
 *
 * @param device the device's name, such as {@code mlx5_0}
 * @param vendor the number of its maker
 * @param number the port's number, from 1
 * @param active whether its link is up
 * @param transport an {@code IBV_TRANSPORT_} constant
 * @param ethernet whether the link is Ethernet, as for RoCE and iWARP
 * @param lid its InfiniBand address
 * @param gids the start of its table of GIDs, each as 32 hexadecimal digits, all zero where there is none
 * @param mtu the bytes in one datagram
 * @param messageSize the bytes in one work request
 * @param queueDepth the work requests in one queue
 * @param readDepth the reads and atomics that may be under way on one queue pair, in each direction
 * @param atomics whether it has 64-bit add and compare-and-swap
 */
public record DevicePort(
        String device,
        int vendor,
        int number,
        boolean active,
        int transport,
        boolean ethernet,
        int lid,
        List<String> gids,
        int mtu,
        int messageSize,
        int queueDepth,
        int readDepth,
        boolean atomics) {
    public static final int GID_SIZE = 16;

    public DevicePort {
        gids = List.copyOf(gids);
    }

    /** The device's name, with a colon and the number for any port but the first. */
    public String name() {
        return number == 1 ? device : device + ":" + number;
    }
}
