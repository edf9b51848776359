package io.weft.provider.efa.udp;

/** How many bytes may be in flight: slow start, additive increase, and one halving for each burst of losses. */
final class CongestionWindow {
    private static final int FIRST_DATAGRAMS = 10;
    private static final int FEWEST_DATAGRAMS = 2;

    private final int datagramSize;
    private final int most;
    private int bytes;
    private int threshold = Integer.MAX_VALUE;
    private int sinceIncrease;
    private int stampAtDecrease;

    CongestionWindow(int datagramSize, int most) {
        this.datagramSize = datagramSize;
        this.most = most;
        bytes = FIRST_DATAGRAMS * datagramSize;
    }

    int bytes() {
        return bytes;
    }

    /** Only a window that was full has shown that the network can take more. */
    void arrived(int length, boolean wasFull) {
        if (!wasFull) {
            return;
        }
        if (bytes < threshold) {
            bytes = Math.min(most, bytes + length);
        } else if ((sinceIncrease += length) >= bytes) {
            sinceIncrease = 0;
            bytes = Math.min(most, bytes + datagramSize);
        }
    }

    /** A loss among what was sent before the last decrease is part of the same burst. */
    void lost(int stamp, int latestStamp) {
        if (stampAtDecrease == 0 || stamp - stampAtDecrease > 0) {
            stampAtDecrease = latestStamp;
            threshold = Math.max(FEWEST_DATAGRAMS * datagramSize, bytes / 2);
            bytes = threshold;
        }
    }

    /** Nothing gets through: start again from the bottom. */
    void collapse() {
        threshold = Math.max(Math.min(threshold, bytes), FEWEST_DATAGRAMS * datagramSize);
        bytes = FEWEST_DATAGRAMS * datagramSize;
    }
}
