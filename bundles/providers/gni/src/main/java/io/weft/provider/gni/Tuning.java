package io.weft.provider.gni;

import io.weft.api.gni.GniValue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/**
 * The values that steer traffic, checked. Immutable.
 *
 * @param rendezvousThreshold the shortest message that waits for its receive
 * @param bteThreshold the shortest transfer that uses the block transfer engine
 * @param tableStep how many channels the table of them grows by
 * @param mailboxes the shape of new mailboxes
 * @param receiveEntries the size of the queue of arrivals
 * @param transmitEntries the size of the queue of transmissions
 * @param attempts how many attempts at a post may fail
 * @param injectedErrors as {@link GniValue#ERR_INJECT_COUNT}
 * @param directCopies whether allocations are offered for mapping
 * @param tickNanos the time between probes
 */
record Tuning(
        int rendezvousThreshold,
        int bteThreshold,
        int tableStep,
        Mailboxes.Shape mailboxes,
        int receiveEntries,
        int transmitEntries,
        int attempts,
        int injectedErrors,
        boolean directCopies,
        long tickNanos) {
    static final int LONGEST_EAGER = 64 << 10;
    static final int SMALLEST_MAIL = 512;
    static final int LARGEST_MAIL = 65535;

    private static final int MOST = 1 << 20;
    private static final int MOST_ATTEMPTS = 1000;
    private static final long LARGEST_SLAB = 64L << 30;

    /** Throws {@code INVALID}, naming the first value that makes no sense. */
    static Tuning of(Values values) {
        int threshold = values.within(GniValue.MSG_RENDEZVOUS_THRESHOLD, 1, LONGEST_EAGER);
        values.within(
                GniValue.CONN_TABLE_MAX_SIZE,
                values.within(GniValue.CONN_TABLE_INITIAL_SIZE, 1, MOST),
                Integer.MAX_VALUE);
        values.within(GniValue.CONN_TABLE_STEP_SIZE, 1, MOST);
        Mailboxes.Shape shape = new Mailboxes.Shape(
                values.within(GniValue.MBOX_MAX_CREDIT, 1, 4096),
                values.within(GniValue.MBOX_MSG_MAX_SIZE, SMALLEST_MAIL, LARGEST_MAIL),
                values.within(GniValue.MBOX_NUM_PER_SLAB, 1, MOST),
                (long) values.within(GniValue.MBOX_PAGE_SIZE, 1, 1024) << 20);
        if ((long) shape.credits() * shape.messageSize() * shape.perSlab() > LARGEST_SLAB) {
            throw Values.senseless(
                    GniValue.MBOX_NUM_PER_SLAB, shape.perSlab(), "a slab of such mailboxes would be over 64 GiB");
        }
        return new Tuning(
                threshold,
                values.within(GniValue.RMA_RDMA_THRESHOLD, 0, Integer.MAX_VALUE),
                values.within(GniValue.VC_ID_TABLE_CAPACITY, 1, MOST),
                shape,
                values.within(GniValue.RX_CQ_SIZE, 1, MOST),
                values.within(GniValue.TX_CQ_SIZE, 1, MOST),
                values.within(GniValue.MAX_RETRANSMITS, 0, MOST_ATTEMPTS),
                values.within(GniValue.ERR_INJECT_COUNT, -MOST_ATTEMPTS, MOST_ATTEMPTS),
                values.get(GniValue.XPMEM_ENABLE),
                TimeUnit.MILLISECONDS.toNanos(values.within(GniValue.DGRAM_PROGRESS_TIMEOUT, 1, 60_000)));
    }

    /** How many of a new transfer's attempts are to fail. */
    int errorsToInject() {
        return injectedErrors >= 0
                ? injectedErrors
                : ThreadLocalRandom.current().nextInt(-injectedErrors);
    }
}
