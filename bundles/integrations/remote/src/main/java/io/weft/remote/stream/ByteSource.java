package io.weft.remote.stream;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/** Reads an {@link InputStream} as far as its credit goes. Thread-safe. */
final class ByteSource extends Source {
    /** A stream that trickles takes no more than this, even while a read of it blocks. */
    private static final int FIRST_CHUNK = 8 << 10;

    /** A stream that waits for credit holds no memory, and a thread that rests soon ends. */
    private static final ThreadLocal<ByteBuffer> FRAME =
            ThreadLocal.withInitial(() -> ByteBuffer.allocate(Frame.HEADER + FIRST_CHUNK));

    private final InputStream bytes;

    ByteSource(Streams streams, Scope scope, Replies replies, InputStream bytes) {
        super(streams, scope, replies);
        this.bytes = bytes;
    }

    @Override
    void step() throws IOException {
        while (hasCreditFor(Frame.CHUNK) && !isOver()) {
            ByteBuffer frame = FRAME.get().clear().put(Frame.DATA).putLong(id);
            int length = bytes.read(frame.array(), frame.arrayOffset() + Frame.HEADER, frame.remaining());
            if (length == frame.remaining() && length < Frame.CHUNK) {
                FRAME.set(ByteBuffer.allocate(Frame.HEADER + Math.min(4 * length, Frame.CHUNK)));
            }
            if (length < 0) {
                end(Frame.of(Frame.END, id));
            } else if (length > 0) {
                send(frame.clear().limit(Frame.HEADER + length));
            }
        }
    }

    @Override
    void release() throws IOException {
        if (scope.ownsStreams) {
            bytes.close();
        }
    }
}
