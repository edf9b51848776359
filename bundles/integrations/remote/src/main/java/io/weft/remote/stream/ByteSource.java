package io.weft.remote.stream;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/** Reads an {@link InputStream} as far as its credit goes. Thread-safe. */
final class ByteSource extends Source {
    /** A stream that waits for credit holds no memory, and a thread that rests soon ends. */
    private static final ThreadLocal<ByteBuffer> FRAME =
            ThreadLocal.withInitial(() -> ByteBuffer.allocate(Frame.HEADER + Frame.CHUNK));

    private final InputStream bytes;

    ByteSource(Streams streams, Scope scope, Replies replies, InputStream bytes) {
        super(streams, scope, replies);
        this.bytes = bytes;
    }

    @Override
    void step() throws IOException {
        ByteBuffer frame = FRAME.get().clear().put(Frame.DATA).putLong(id);
        while (hasCreditFor(Frame.CHUNK) && !isOver()) {
            int length = bytes.read(frame.array(), frame.arrayOffset() + Frame.HEADER, Frame.CHUNK);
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
