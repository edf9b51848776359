package io.weft.core;

import io.weft.api.FabricInfo;
import io.weft.api.Operation;
import io.weft.api.ReceiveContext;
import java.nio.ByteBuffer;
import java.util.Objects;

/** What an endpoint and a shared receive context have in common: posting receives and batches. */
abstract class ReceivePoster extends WaitableHandle implements ReceiveContext {
    final Checks checks;

    ReceivePoster(CoreDomain domain, FabricInfo info) {
        super(domain);
        checks = new Checks(info);
    }

    /** The queue to post to, after checking that receives may be posted here. */
    abstract ReceiveQueue queue();

    /** Sets the filled receive's source, and posts it. */
    abstract boolean post(PostedReceive receive, long source);

    /** Posts anything but a receive, without flushing. */
    abstract boolean postOutbound(Operation operation);

    /** Posts the operations that are simple and alike, checking once what they share. Returns how many, perhaps 0. */
    int postRun(Operation[] operations, int from, int count) {
        return 0;
    }

    /** Ends a batch. */
    abstract void flush();

    @Override
    public final boolean receive(ByteBuffer buffer, int offset, int length, long source, long context) {
        return postReceive(buffer, offset, length, source, 0, 0, 0, context);
    }

    @Override
    public final boolean receiveTagged(
            ByteBuffer buffer, int offset, int length, long source, long tag, long ignore, long context) {
        return postReceive(buffer, offset, length, source, tag, ignore, Operation.TAGGED, context);
    }

    private boolean postReceive(
            ByteBuffer buffer,
            int offset,
            int length,
            long source,
            long tag,
            long ignore,
            int modifiers,
            long context) {
        checks.modifiers(Operation.Kind.RECEIVE, modifiers);
        Checks.range(buffer, offset, length, true);
        progress.enter();
        try {
            PostedReceive receive = queue().prepare(modifiers);
            if (receive == null) {
                return false;
            }
            receive.bytes.set(buffer, offset, length);
            receive.describe(offset, tag, ignore, modifiers, context);
            boolean accepted = post(receive, source);
            domain.stalls.resume();
            return accepted;
        } finally {
            progress.leave();
        }
    }

    private boolean postReceive(Operation operation) {
        int modifiers = operation.modifiers();
        checks.modifiers(Operation.Kind.RECEIVE, modifiers);
        if ((modifiers & (Operation.MULTI | Operation.DISCARD)) != 0) {
            Checks.specialReceive(operation);
        }
        PostedReceive receive = queue().prepare(modifiers);
        if (receive == null) {
            return false;
        }
        checks.gather(operation, receive.bytes, true);
        int offset = operation.segments() == 0 ? 0 : operation.offset(0);
        receive.describe(offset, operation.tag(), operation.ignore(), modifiers, operation.context());
        receive.minFree = operation.minFree();
        return post(receive, operation.peer());
    }

    private boolean postOne(Operation operation) {
        return operation.kind() == Operation.Kind.RECEIVE ? postReceive(operation) : postOutbound(operation);
    }

    @Override
    public final boolean post(Operation operation) {
        progress.enter();
        try {
            boolean accepted = postOne(operation);
            flush();
            domain.stalls.resume();
            return accepted;
        } finally {
            progress.leave();
        }
    }

    @Override
    public final int post(Operation[] operations, int from, int count) {
        Objects.checkFromIndexSize(from, count, operations.length);
        int accepted = 0;
        progress.enter();
        try {
            requireOpen();
            try {
                while (accepted < count) {
                    int run = postRun(operations, from + accepted, count - accepted);
                    if (run == 0 && !postOne(operations[from + accepted])) {
                        break;
                    }
                    accepted += Math.max(run, 1);
                }
            } catch (RuntimeException misuse) {
                if (accepted == 0) {
                    throw misuse;
                }
            }
            flush();
            domain.stalls.resume();
            return accepted;
        } finally {
            progress.leave();
        }
    }
}
