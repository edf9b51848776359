package io.weft.provider.efa.rxr;

/** The bits of a handshake's first word. Constants only. */
final class Feature {
    static final long RDMA_READ = 1;
    static final long DELIVERY_COMPLETE = 1 << 1;

    /** A wish: keep the raw address in every request. */
    static final long CONSTANT_HEADER = 1 << 2;

    /** A wish: put the connection id in every packet. */
    static final long CONNECTION_ID = 1 << 3;

    static final long RUNT = 1 << 4;
    static final long RDMA_WRITE = 1 << 5;
    static final long READ_NACK = 1 << 6;

    /** Sent only to a peer that is known to be Weft. A second word then holds both sides' session ids. */
    static final long WEFT = 1L << 63;

    private Feature() {}
}
