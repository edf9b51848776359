package io.weft.provider.rdma;

import io.weft.ibverbs.VerbsAbi;

/**
 * What the device has finished on one queue pair. Each direction finishes in order, so counts say which requests, and
 * they may wrap. Used under the gate.
 */
public final class Ledger {
    // What used up a receive.
    public static final int SEND = 0;
    public static final int SEND_WITH_IMMEDIATE = 1;
    public static final int WRITE_WITH_IMMEDIATE = 2;

    private final int[] kinds;
    private final int[] lengths;
    private final int[] immediates;
    private final int mask;
    private int sends;
    private int received;
    private int taken;
    private int status = VerbsAbi.IBV_WC_SUCCESS;
    private boolean sendFailed;

    public Ledger(int receives) {
        int size = ringSize(receives);
        kinds = new int[size];
        lengths = new int[size];
        immediates = new int[size];
        mask = size - 1;
    }

    /** The least power of two that holds so many entries. */
    public static int ringSize(int entries) {
        return entries <= 1 ? 1 : Integer.highestOneBit(entries - 1) << 1;
    }

    /** The request with that number, counted from 0, has succeeded, and so have all before it. */
    public void sent(int number) {
        if (status == VerbsAbi.IBV_WC_SUCCESS) {
            sends = number + 1;
        }
    }

    /** That request has failed with an {@code IBV_WC_} status. */
    public void sendFailed(int number, int cause) {
        if (isNews(cause)) {
            // A flush says nothing of the unsignalled requests before it.
            sends = cause == VerbsAbi.IBV_WC_WR_FLUSH_ERR ? sends : number;
            status = cause;
            sendFailed = true;
        }
    }

    public void received(int kind, int length, int immediate) {
        int index = received++ & mask;
        kinds[index] = kind;
        lengths[index] = length;
        immediates[index] = immediate;
    }

    /** The next receive has failed with an {@code IBV_WC_} status. */
    public void receiveFailed(int cause) {
        if (isNews(cause)) {
            status = cause;
            sendFailed = false;
        }
    }

    private boolean isNews(int cause) {
        return status == VerbsAbi.IBV_WC_SUCCESS || (status == VerbsAbi.IBV_WC_WR_FLUSH_ERR && cause != status);
    }

    /** How many requests have succeeded. */
    public int sends() {
        return sends;
    }

    /** The status that ended the queue pair, or success. */
    public int status() {
        return status;
    }

    /** Whether the status belongs to the first unfinished request of that direction, and is no mere flush. */
    boolean blames(boolean send) {
        return status != VerbsAbi.IBV_WC_SUCCESS && status != VerbsAbi.IBV_WC_WR_FLUSH_ERR && sendFailed == send;
    }

    /** Whether a finished receive waits. The oldest is read by the next three methods, until {@link #take}. */
    public boolean hasArrival() {
        return taken != received;
    }

    public int kind() {
        return kinds[taken & mask];
    }

    public int length() {
        return lengths[taken & mask];
    }

    public int immediate() {
        return immediates[taken & mask];
    }

    public void take() {
        taken++;
    }
}
