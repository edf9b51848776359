package io.weft.provider.rdma;

/** One request for a send queue. Reusable: fields that its opcode does not call for hold leftovers. Not thread-safe. */
public final class WorkRequest {
    /** The Q_Key of datagrams, which is C libfabric's. */
    public static final int QKEY = 0x11111111;

    /** An {@code IBV_WR_} constant. */
    public int opcode;

    /** Whether the bytes travel in the request itself, so that they need no address or key. */
    public boolean inline;

    public final Extent local = new Extent();

    /** As a number; drivers put it in network order. */
    public int immediate;

    public long remoteAddress;
    public int remoteKey;

    /** What an atomic adds, or swaps in. */
    public long operand;

    public long comparand;

    /** A datagram's {@code ibv_ah}. */
    public long addressHandle;

    public int remoteQp;
}
