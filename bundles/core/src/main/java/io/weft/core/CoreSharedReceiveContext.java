package io.weft.core;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.Operation;
import io.weft.api.SharedReceiveContext;
import io.weft.api.WeftException;
import org.jspecify.annotations.Nullable;

/** One receive queue for several endpoints. Its public methods are thread-safe. */
final class CoreSharedReceiveContext extends ReceivePoster implements SharedReceiveContext {
    final ReceiveQueue receives;
    private final CoreCompletionQueue completions;

    /** That of its endpoints; null until the first. */
    @Nullable
    CoreAddressVector addresses;

    CoreSharedReceiveContext(CoreDomain domain, CoreCompletionQueue completions) {
        super(domain, domain.info());
        receives = new ReceiveQueue(completions);
        this.completions = dependOn(completions);
    }

    @Override
    public CoreCompletionQueue completions() {
        return completions;
    }

    @Override
    ReceiveQueue queue() {
        requireOpen();
        return receives;
    }

    @Override
    boolean post(PostedReceive receive, long source) {
        receive.sourceHandle = source;
        if (source == ANY_PEER) {
            receive.sourceSlot = PostedReceive.ANY_SOURCE;
        } else if (addresses == null) {
            throw new WeftException(ErrorCode.INVALID, "a receive cannot name a peer before an endpoint is bound");
        } else {
            receive.sourceSlot = addresses.entry(source).slot;
        }
        if (domain.stopped != null && !receives.holdsMatch(receive, null)) {
            throw domain.stopped.toException();
        }
        boolean accepted = receives.post(receive, null);
        if (domain.stopped != null) {
            receives.failAll(domain.stopped);
        }
        return accepted;
    }

    @Override
    boolean postOutbound(Operation operation) {
        throw new IllegalArgumentException("a shared receive context takes only receives, not a " + operation.kind());
    }

    @Override
    void flush() {}

    @Override
    public boolean cancel(long context) {
        return whileOpen(() -> receives.cancel(context));
    }

    @Override
    boolean isReady() {
        return completions.hasRoom();
    }

    @Override
    void end(Failure cause) {
        receives.failAll(cause);
    }

    @Override
    void release() {
        receives.failAll(Sender.CANCELED);
        receives.close();
    }

    @Override
    public String toString() {
        return "shared receive context";
    }
}
