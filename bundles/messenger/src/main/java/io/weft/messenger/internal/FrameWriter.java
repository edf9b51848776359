package io.weft.messenger.internal;

import io.weft.api.Endpoint;
import io.weft.api.ReceiveContext;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** One peer's outgoing frames. Those that queue up while sends are in flight go out together. Not thread-safe. */
final class FrameWriter {
    private static final int MOST_IN_FLIGHT = 4;

    private final Endpoint endpoint;
    private final long context;
    private final ArrayDeque<Frame> frames = new ArrayDeque<>();
    private final ArrayDeque<ByteBuffer> packed = new ArrayDeque<>(2);
    private long posted;
    private int inFlight;
    private int answers;
    private long answerBytes;

    FrameWriter(Endpoint endpoint, long context) {
        this.endpoint = endpoint;
        this.context = context;
    }

    void add(Frame frame) {
        frames.add(frame);
        count(frame, 1);
    }

    /** Takes a message back; false if it is on its way. */
    boolean withdraw(Frame message) {
        return frames.remove(message);
    }

    /** The size of the answers that wait here. */
    long answerBytes() {
        return answerBytes;
    }

    int answers() {
        return answers;
    }

    private void count(Frame frame, int sign) {
        if (frame.kind.isAnswer()) {
            answers += sign;
            answerBytes += (long) sign * frame.bytes.length;
        }
    }

    boolean isIdle() {
        return inFlight == 0 && frames.isEmpty() && packed.isEmpty();
    }

    void sent() {
        inFlight--;
    }

    void clear() {
        frames.clear();
        packed.clear();
        answers = 0;
        answerBytes = 0;
    }

    /** Posts what it can; false if the endpoint refused, and no completion will come to prompt another try. */
    boolean flush() {
        while (inFlight < MOST_IN_FLIGHT && !(packed.isEmpty() && frames.isEmpty())) {
            if (packed.isEmpty()) {
                pack();
            }
            ByteBuffer next = packed.element();
            if (!endpoint.sendTagged(next, 0, next.capacity(), ReceiveContext.ANY_PEER, posted, context)) {
                return inFlight > 0;
            }
            packed.remove();
            posted++;
            inFlight++;
        }
        return true;
    }

    private void pack() {
        int size = 0;
        for (Frame frame : frames) {
            if (size + frame.sizeInBatch() > Frame.BATCH_SIZE) {
                break;
            }
            size += frame.sizeInBatch();
            if (!frame.isInline()) {
                break;
            }
        }
        ByteBuffer batch = ByteBuffer.allocate(size);
        packed.add(batch);
        while (batch.hasRemaining()) {
            Frame frame = frames.remove();
            count(frame, -1);
            frame.write(batch);
            for (int from = 0, to; !frame.isInline() && from < frame.bytes.length; from = to) {
                to = Frame.pieceEnd(from, frame.bytes.length);
                packed.add(ByteBuffer.wrap(frame.bytes).slice(from, to - from));
            }
        }
    }
}
