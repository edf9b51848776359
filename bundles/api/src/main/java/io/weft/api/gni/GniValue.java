package io.weft.api.gni;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * One of the 23 values of a gni domain, with the id and default that it has in C libfabric. Immutable.
 *
 * @param <T> the type of the value
 */
public final class GniValue<T> {
    private static final List<GniValue<?>> ALL = new ArrayList<>();

    /** Messages this long or longer wait for their receive, which then fetches them. */
    public static final GniValue<Integer> MSG_RENDEZVOUS_THRESHOLD = next("MSG_RENDEZVOUS_THRESHOLD", 16384);
    /** Transfers this long or longer use the block transfer engine (BTE), and shorter ones FMA. */
    public static final GniValue<Integer> RMA_RDMA_THRESHOLD = next("RMA_RDMA_THRESHOLD", 8192);
    /** No effect: core keeps the table of peers. */
    public static final GniValue<Integer> CONN_TABLE_INITIAL_SIZE = next("CONN_TABLE_INITIAL_SIZE", 64);
    /** No effect: core keeps the table of peers. */
    public static final GniValue<Integer> CONN_TABLE_MAX_SIZE = next("CONN_TABLE_MAX_SIZE", 16384);
    /** No effect: core keeps the table of peers. */
    public static final GniValue<Integer> CONN_TABLE_STEP_SIZE = next("CONN_TABLE_STEP_SIZE", 2);
    /** The first size of the table of virtual channels, and the step by which it grows. */
    public static final GniValue<Integer> VC_ID_TABLE_CAPACITY = next("VC_ID_TABLE_CAPACITY", 128);
    /** A slab of mailboxes is a multiple of this many MiB. */
    public static final GniValue<Integer> MBOX_PAGE_SIZE = next("MBOX_PAGE_SIZE", 2);
    /** Mailboxes in one slab. */
    public static final GniValue<Integer> MBOX_NUM_PER_SLAB = next("MBOX_NUM_PER_SLAB", 2048);
    /** Messages that a mailbox holds. */
    public static final GniValue<Integer> MBOX_MAX_CREDIT = next("MBOX_MAX_CREDIT", 64);
    /** Bytes in one message of a mailbox. What is longer goes in pieces. */
    public static final GniValue<Integer> MBOX_MSG_MAX_SIZE = next("MBOX_MSG_MAX_SIZE", 16384);
    /** Entries of the NIC's queue of arrivals. When it overruns, every mailbox is searched. */
    public static final GniValue<Integer> RX_CQ_SIZE = next("RX_CQ_SIZE", 16384);
    /** Entries of the NIC's queue of transmissions, and so the most that are under way. */
    public static final GniValue<Integer> TX_CQ_SIZE = next("TX_CQ_SIZE", 2048);
    /** A put, get or atomic fails once this many attempts have. */
    public static final GniValue<Integer> MAX_RETRANSMITS = next("MAX_RETRANSMITS", 5);
    /** With n above 0, a transfer's first n attempts fail; below 0, a random number that is less than -n. */
    public static final GniValue<Integer> ERR_INJECT_COUNT = next("ERR_INJECT_COUNT", 0);
    /** Unless 0, a registration that nobody uses is kept for the next use. */
    public static final GniValue<Integer> MR_CACHE_LAZY_DEREG = next("MR_CACHE_LAZY_DEREG", 0);
    /** The registration cache: {@code internal}, {@code udreg} or {@code none}. Fixed at the first registration. */
    public static final GniValue<String> MR_CACHE = new GniValue<>("MR_CACHE", String.class, "internal");
    /** Entries of the {@code udreg} cache. */
    public static final GniValue<Integer> MR_UDREG_REG_LIMIT = next("MR_UDREG_REG_LIMIT", 2048);
    /** The least that {@link #MR_HARD_REG_LIMIT} may be. */
    public static final GniValue<Integer> MR_SOFT_REG_LIMIT = next("MR_SOFT_REG_LIMIT", 4096);
    /** The most registrations, used or kept; -1 for no limit. */
    public static final GniValue<Integer> MR_HARD_REG_LIMIT = next("MR_HARD_REG_LIMIT", -1);
    /** The most registrations that the {@code internal} cache keeps unused; -1 for no limit. */
    public static final GniValue<Integer> MR_HARD_STALE_REG_LIMIT = next("MR_HARD_STALE_REG_LIMIT", 128);
    /** Whether a peer on the same node maps a large message's allocation and copies it, with no NIC. */
    public static final GniValue<Boolean> XPMEM_ENABLE = new GniValue<>("XPMEM_ENABLE", Boolean.class, true);
    /** Milliseconds between looks for datagrams, and between probes of each peer. */
    public static final GniValue<Integer> DGRAM_PROGRESS_TIMEOUT = next("DGRAM_PROGRESS_TIMEOUT", 100);
    /** No effect: core always makes progress unattended. */
    public static final GniValue<Integer> EAGER_AUTO_PROGRESS = next("EAGER_AUTO_PROGRESS", 0);

    private final int id;
    private final String name;
    private final Class<T> type;
    private final T defaultValue;

    private GniValue(String name, Class<T> type, T defaultValue) {
        this.name = name;
        this.type = type;
        this.defaultValue = defaultValue;
        id = ALL.size();
        ALL.add(this);
    }

    private static GniValue<Integer> next(String name, int defaultValue) {
        return new GniValue<>(name, Integer.class, defaultValue);
    }

    /** Every value, in the order of ids. */
    public static List<GniValue<?>> values() {
        return List.copyOf(ALL);
    }

    /**
     * The value with an id.
     *
     * @throws WeftException {@code INVALID} if there is none
     */
    public static GniValue<?> of(int id) {
        if (id < 0 || id >= ALL.size()) {
            throw new WeftException(
                    ErrorCode.INVALID, "a gni value has an id from 0 to " + (ALL.size() - 1) + ", not " + id);
        }
        return ALL.get(id);
    }

    public int id() {
        return id;
    }

    public Class<T> type() {
        return type;
    }

    public T defaultValue() {
        return defaultValue;
    }

    /** The setting that gives a domain its first value, such as {@code gni.mbox.max.credit}. */
    public String setting() {
        return "gni." + name.toLowerCase(Locale.ROOT).replace('_', '.');
    }

    @Override
    public String toString() {
        return name;
    }
}
