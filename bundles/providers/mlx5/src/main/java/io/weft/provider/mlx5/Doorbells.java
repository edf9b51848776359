package io.weft.provider.mlx5;

/**
 * The fragment: the barriers towards a device, and the writes to its registers, that Java cannot express; and the inline functions of flows and clocks. Thread-safe.
 */
final class Doorbells {
    private Doorbells() {}

    /** Publishes the count of receives. */
    static native void weft_mlx5_ring_receives(long record, int receives);

    /**
     * Publishes both counts, and rings for the last entry of the send ring.
     *
     * @param entry where that entry starts in the ring
     * @param flameBytes its size, to copy it whole by BlueFlame; 0 to write its first 8 bytes alone
     */
    static native void weft_mlx5_ring(
            long record, int receives, int blocks, long register, long ring, int ringBytes, int entry, int flameBytes);

    /** Orders the reads of completions after the reads of their owner bits. */
    static native void weft_mlx5_read_barrier();

    static native void weft_mlx5_arm(long record, long register, int word, int cqNumber);

    /** Returns an {@code ibv_flow}, or 0. */
    static native long weft_mlx5_steer(long qp, int port, byte[] mac, int vlan, byte[] host, int udpPort);

    static native void weft_mlx5_unsteer(long flow);

    static native int weft_mlx5_vlan(String network);

    static native long weft_mlx5_nanos(long clockInfo, long ticks);
}
