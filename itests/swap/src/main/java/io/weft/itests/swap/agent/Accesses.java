package io.weft.itests.swap.agent;

import io.weft.api.AtomicOp;
import io.weft.api.Datatype;
import io.weft.api.Endpoint;
import io.weft.api.Operation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A cycle of remote accesses: write, read back, fetch and add. The sum shows an atomic that ran twice or never. Not
 * thread-safe.
 *
 * <pre>
 * the peer's region: | sum: 8 | bytes that are written and read |
 * </pre>
 */
final class Accesses {
    static final long CONTEXT = -2;
    static final int REGION_SIZE = Long.BYTES + Script.LARGEST;

    private enum Step {
        WRITE,
        READ,
        ADD
    }

    private final Endpoint endpoint;
    private final long peer;
    private final Node.Contact target;
    private final Script script;
    private final Ledger ledger;
    private final Operation operation = new Operation();
    private final ByteBuffer bytes = ByteBuffer.allocateDirect(Script.LARGEST);
    private final ByteBuffer words =
            ByteBuffer.allocate(2 * Long.BYTES).order(ByteOrder.nativeOrder()).putLong(0, 1);
    private Step step = Step.WRITE;
    private long round;
    private boolean busy;

    Accesses(Endpoint endpoint, long peer, Node.Contact target, Script script, Ledger ledger) {
        this.endpoint = endpoint;
        this.peer = peer;
        this.target = target;
        this.script = script;
        this.ledger = ledger;
    }

    void post() {
        if (busy) {
            return;
        }
        int size = size();
        // A read must replace other bytes than those that were written.
        script.fill(bytes, step == Step.WRITE ? round : round + 1, size);
        long address = target.base() + Long.BYTES;
        Operation next = switch (step) {
            case WRITE -> operation.write(peer).buffer(bytes, 0, size).remote(address, size, target.key());
            case READ -> operation.read(peer).buffer(bytes, 0, size).remote(address, size, target.key());
            case ADD ->
                operation
                        .atomic(peer, AtomicOp.SUM, Datatype.INT64)
                        .buffer(words, 0, Long.BYTES)
                        .result(words, Long.BYTES)
                        .remote(target.base(), Long.BYTES, target.key());
        };
        busy = ledger.posted(endpoint.post(next.context(CONTEXT)));
    }

    private int size() {
        return Math.max(1, script.size(-round));
    }

    void completed(boolean succeeded) {
        if (!busy) {
            ledger.fault(step + " " + round + " completed twice");
        }
        busy = false;
        ledger.pending--;
        if (!succeeded) {
            return;
        }
        if (step == Step.READ && !script.matches(bytes, round, size())) {
            ledger.fault("read " + round + " did not find what was written");
        }
        if (step == Step.ADD && words.getLong(Long.BYTES) != round++) {
            ledger.fault("atomic " + (round - 1) + " fetched " + words.getLong(Long.BYTES));
        }
        ledger.accesses++;
        step = Step.values()[(step.ordinal() + 1) % Step.values().length];
    }
}
