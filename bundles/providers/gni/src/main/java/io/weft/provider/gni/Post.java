package io.weft.provider.gni;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import org.jspecify.annotations.Nullable;

/**
 * One put, get or atomic, with its retransmissions and a registered buffer to bounce bytes through. It comes from the
 * {@link Transmitter}, and goes back by {@link #release}. Its descriptor, in uGNI's form:
 *
 * <pre>
 * 0             36     40       42        48        56        72        80        96       104
 * +-------------+------+--------+---------+---------+---------+---------+---------+--------+
 * | uGNI's own  | type | events | routing | local   | local   | remote  | remote  | length |
 * |             |      |        |         | address | handle  | address | handle  |        |
 * +-------------+------+--------+---------+---------+---------+---------+---------+--------+
 * 104    112      120    136       144     152      160    184
 * +------+--------+------+---------+-------+--------+------+
 * | zero | BTE CQ | zero | command | first | second | zero |
 * +------+--------+------+---------+-------+--------+------+
 * </pre>
 */
final class Post {
    enum Outcome {
        PENDING,
        DONE,
        /** The peer or its registration is gone, or its memory is out of this process's reach. */
        REFUSED,
        /** Every attempt that was allowed has failed. */
        EXHAUSTED
    }

    static final Failure EXHAUSTION = new Failure(ErrorCode.IO, "a transfer failed as often as MAX_RETRANSMITS allows");
    static final int BOUNCE_SIZE = 32 << 10;

    // Types.
    static final int BTE_PUT = 1;
    static final int BTE_GET = 2;
    static final int FMA_PUT = 3;
    static final int FMA_GET = 5;
    static final int ATOMIC = 6;

    private static final short GLOBAL_EVENT = 0x2;
    private static final short REMOTE_EVENT = 0x4;

    private static final int TYPE = 36;
    private static final int EVENTS = TYPE + Integer.BYTES;
    private static final int LOCAL = EVENTS + Long.BYTES;
    private static final int REMOTE = LOCAL + 3 * Long.BYTES;
    private static final int LENGTH = REMOTE + 3 * Long.BYTES;
    private static final int BTE_CQ = LENGTH + 2 * Long.BYTES;
    private static final int COMMAND = BTE_CQ + 3 * Long.BYTES;
    private static final int OPERANDS = COMMAND + Long.BYTES;
    private static final int DESCRIPTOR_SIZE = 256;

    final Scratch bounce = new Scratch(BOUNCE_SIZE);

    private final Nic nic;
    private final Scratch descriptor = new Scratch(DESCRIPTOR_SIZE);
    private final Registration bounceMemory;
    private @Nullable Registration borrowed;
    private Counters counters = new Counters();
    private Outcome outcome = Outcome.DONE;
    private long ep;
    private int type;
    private int failures;
    private int toInject;
    private boolean inFlight;
    private boolean released;

    Post(Nic nic) {
        this.nic = nic;
        bounceMemory = nic.cdm.register(bounce.address, BOUNCE_SIZE, 0);
        bounceMemory.pinned = bounce.bytes;
    }

    /** Starts to describe a transfer from or to the bounce buffer. */
    Post describe(long endpoint, int kind, long remote, long handleLow, long handleHigh, int length) {
        ep = endpoint;
        type = kind;
        descriptor
                .bytes
                .putInt(TYPE, kind)
                .putShort(EVENTS, GLOBAL_EVENT)
                .putLong(LENGTH, length)
                .putLong(BTE_CQ, nic.transmitter.cq);
        place(REMOTE, remote, handleLow, handleHigh);
        place(LOCAL, bounce.address, bounceMemory.handleLow, bounceMemory.handleHigh);
        return this;
    }

    private void place(int field, long address, long handleLow, long handleHigh) {
        descriptor
                .bytes
                .putLong(field, address)
                .putLong(field + Long.BYTES, handleLow)
                .putLong(field + 2 * Long.BYTES, handleHigh);
    }

    /** Uses the application's memory in place of the bounce buffer, and releases its registration afterwards. */
    void borrow(long address, Registration memory) {
        borrowed = memory;
        place(LOCAL, address, memory.handleLow, memory.handleHigh);
    }

    boolean bounces() {
        return borrowed == null;
    }

    Post command(int command, long first, long second) {
        descriptor.bytes.putInt(COMMAND, command).putLong(OPERANDS, first).putLong(OPERANDS + Long.BYTES, second);
        return this;
    }

    Post wakingPeer() {
        descriptor.bytes.putShort(EVENTS, (short) (GLOBAL_EVENT | REMOTE_EVENT));
        return this;
    }

    /** Starts it. So many first attempts fail before they reach the NIC. */
    Post start(int injectedErrors, Counters counted) {
        counters = counted;
        toInject = injectedErrors;
        failures = 0;
        released = false;
        outcome = Outcome.PENDING;
        return this;
    }

    /** Takes it as far as it goes without waiting. */
    Outcome advance() {
        Transmitter transmitter = nic.transmitter;
        while (outcome == Outcome.PENDING) {
            if (inFlight) {
                transmitter.reap();
                if (inFlight) {
                    break;
                }
            } else if (toInject > 0) {
                toInject--;
                attemptFailed();
            } else if (!transmitter.hasRoom() || !submit()) {
                break;
            }
        }
        return outcome;
    }

    /** Returns false if the NIC has no room just now. */
    private boolean submit() {
        int status = type == BTE_PUT || type == BTE_GET
                ? Ugni.GNI_PostRdma(ep, descriptor.address)
                : Ugni.GNI_PostFma(ep, descriptor.address);
        if (status == Ugni.SUCCESS) {
            inFlight = true;
            nic.transmitter.postSent();
        } else if (status != Ugni.NO_RESOURCE) {
            outcome = Outcome.REFUSED;
        }
        return status != Ugni.NO_RESOURCE;
    }

    private void attemptFailed() {
        if (++failures >= nic.domain.tuning().attempts()) {
            outcome = Outcome.EXHAUSTED;
        } else {
            counters.retransmits++;
        }
    }

    boolean isAt(long address) {
        return descriptor.address == address;
    }

    void ended(boolean succeeded, boolean recoverable) {
        inFlight = false;
        if (released) {
            release();
        } else if (!recoverable) {
            outcome = succeeded ? Outcome.DONE : Outcome.REFUSED;
        } else if (type == ATOMIC) {
            // It may have been done all the same, so it is never sent twice.
            outcome = Outcome.EXHAUSTED;
        } else {
            attemptFailed();
        }
    }

    /** Gives it back, once the NIC is done with it. */
    void release() {
        released = true;
        if (!inFlight) {
            if (borrowed != null) {
                nic.domain.registrations().release(borrowed);
                borrowed = null;
            }
            nic.transmitter.recycle(this);
        }
    }

    void close() {
        nic.cdm.deregister(bounceMemory);
    }
}
