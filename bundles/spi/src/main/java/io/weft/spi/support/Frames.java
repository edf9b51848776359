package io.weft.spi.support;

import io.weft.api.Failure;
import io.weft.spi.Channel;
import io.weft.spi.Outbound;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The pool of the frames that an {@link Exchange} makes, and their way onto the wire. */
final class Frames {
    /** Hears that the wire has finished with a frame's payload. */
    interface Sender {
        void frameReturned(@Nullable Failure cause);
    }

    // Each pending operation, ours or the peer's, has at most two frames on their way.
    private static final int LIMIT = 4 * Channel.MAX_PENDING;

    final class Frame extends Outbound {
        private @Nullable Sender sender;

        @Override
        public void complete() {
            Sender waiting = sender;
            Failure cause = failure;
            recycle(this);
            if (waiting != null) {
                waiting.frameReturned(cause);
            }
        }
    }

    private final Exchange.Wire wire;
    private final ArrayDeque<Frame> free = new ArrayDeque<>(2);
    private int taken;

    Frames(Exchange.Wire wire) {
        this.wire = wire;
    }

    /**
     * Is called as each of the peer's requests arrives, which bounds the pool. Taking a frame must not throw, since an
     * application's post takes them too, and the fault is the peer's.
     */
    void requireRepliesRead() {
        Protocol.require(taken < LIMIT, "it sends requests and does not read the replies");
    }

    Frame take(int kind, int id) {
        taken++;
        Frame frame = free.pollLast();
        if (frame == null) {
            frame = new Frame();
        }
        frame.kind = kind;
        frame.id = id;
        frame.flags = 0;
        frame.length = 0;
        frame.remoteCount = 0;
        return frame;
    }

    /** Returns true if the wire is done with the frame; otherwise the sender hears later. */
    boolean send(Frame frame, @Nullable Sender sender) {
        if (wire.transmit(frame)) {
            recycle(frame);
            return true;
        }
        frame.sender = sender;
        return false;
    }

    void flush() {
        wire.flush();
    }

    private void recycle(Frame frame) {
        frame.sender = null;
        frame.failure = null;
        frame.payload.clear();
        free.addLast(frame);
        taken--;
    }
}
