package io.weft.messenger.internal;

import io.weft.api.Endpoint;
import io.weft.api.ErrorCode;
import io.weft.api.ReceiveContext;
import io.weft.api.WeftException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One peer's incoming frames, through one receive at a time. Used by the progress thread alone. */
final class FrameReader {
    private final Endpoint endpoint;
    private final long context;
    private final int messageSize;
    private final ByteBuffer batch = ByteBuffer.allocate(Frame.BATCH_SIZE);
    private @Nullable Frame awaitingBytes;
    private long posted;

    FrameReader(Endpoint endpoint, long context, int messageSize) {
        this.endpoint = endpoint;
        this.context = context;
        this.messageSize = messageSize;
    }

    void post() {
        ByteBuffer target = awaitingBytes == null ? batch.clear() : ByteBuffer.wrap(awaitingBytes.bytes);
        // The completion queue has room for every peer's few operations.
        if (!endpoint.receiveTagged(target, 0, target.capacity(), ReceiveContext.ANY_PEER, posted++, 0, context)) {
            throw new WeftException(ErrorCode.LIMIT, "the endpoint has no room for a receive");
        }
    }

    /** Passes on the frames that a completed receive made whole. */
    void received(int length, Consumer<Frame> sink) {
        Frame whole = awaitingBytes;
        if (whole != null) {
            awaitingBytes = null;
            if (length != whole.bytes.length) {
                throw Frame.malformed();
            }
            sink.accept(whole);
            return;
        }
        batch.limit(length);
        while (batch.hasRemaining()) {
            Frame frame = Frame.read(batch, messageSize);
            if (frame.isInline()) {
                sink.accept(frame);
            } else {
                awaitingBytes = frame;
            }
        }
    }
}
