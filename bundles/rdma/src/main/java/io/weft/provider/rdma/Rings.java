package io.weft.provider.rdma;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * The data path of one queue pair: with its nested types, all that differs between drivers. The caller never has more
 * requests under way than the {@link Shape} allows. Used under the gate.
 */
public interface Rings {
    /** The kinds of queue pair. */
    enum Service {
        CONNECTED,
        DATAGRAM,
        /** Each send is a whole frame. */
        ETHERNET
    }

    /**
     * What a queue pair was created with. Immutable.
     *
     * @param qp the {@code ibv_qp}
     * @param service its kind
     * @param sends the most requests under way
     * @param receives the most receives under way; 0 if it takes them from a {@link Pool}
     * @param inlineSize the most bytes in an inline request
     * @param confirms whether each batch ends in an empty read, for which there is room, since a send's own completion
     *     does not say that it arrived
     */
    record Shape(long qp, Service service, int sends, int receives, int inlineSize, boolean confirms) {}

    /** Makes the rings of one device context. Used under the gate. */
    interface Driver {
        Rings attach(Shape shape);

        /** For an {@code ibv_cq}. With a pool, all its queue pairs take their receives from that. */
        Reader attachReader(long cq, int entries, @Nullable Pool pool);

        /** For an {@code ibv_srq}. */
        Pool attachPool(long srq, int entries);

        /** Null if it has no raw packets. */
        default @Nullable Steering steering() {
            return null;
        }
    }

    /** What raw packets need beside their rings. Used under the gate. */
    interface Steering {
        /** Leads the UDP frames for that destination to an {@code ibv_qp}. Returns the {@code ibv_flow}, or 0. */
        long steer(long qp, int port, byte[] mac, int vlan, InetSocketAddress destination);

        void release(long flow);

        /** The VLAN of a network interface; 0 if it is none. */
        int vlanOf(String network);

        /** The time of day by the clock of an {@code ibv_context}'s card; 0 if that is not known. */
        long nanosOf(long context, long ticks);
    }

    /** A completion queue. Used under the gate. */
    interface Reader {
        /** Enters some completions in their ledgers, and returns how many; a negative number if the queue is broken. */
        int poll(Ledgers ledgers);

        /** Asks for one event at the next completion. The argument counts all that were taken, asked for or not. */
        void arm(int events);
    }

    /** Where completions go. Used under the gate. */
    interface Ledgers {
        /** Null if that queue pair has closed. */
        @Nullable
        Ledger of(int qpNumber);

        /** No ledger took that receive of the pool. */
        void unused(int id);
    }

    /** A shared receive queue. Used under the gate. */
    interface Pool {
        /** Adds a receive to the batch. Its id, which is not negative, is the mark of its arrival. */
        void receive(int id, Extent target);

        /** Hands the batch to the device, and returns false if that refused. */
        boolean ring();
    }

    /** Adds a request to the batch. It is read only during the call, and so are its bytes if it is inline. */
    void send(WorkRequest request);

    /** Adds a receive to the batch. */
    void receive(Extent target);

    /** Hands the batch to the device, receives first, and returns false if that refused. Only its last request is signalled. */
    boolean ring();
}
