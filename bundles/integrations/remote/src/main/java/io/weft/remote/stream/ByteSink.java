package io.weft.remote.stream;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Copies bytes straight to a reader that waits, and holds those that come ahead of it. Nothing comes before the first
 * read. Thread-safe.
 */
final class ByteSink extends Sink {
    /** A wide window saves hand-offs. Those of all streams take at most an eighth of the heap. */
    private static final Semaphore WIDE =
            new Semaphore((int) Math.min(Streams.MOST_OPEN, Runtime.getRuntime().maxMemory() / 8 / Frame.WIDE_WINDOW));
    /** What the application holds, and nothing else does, so that the collector can tell when it is abandoned. */
    final class Reader extends InputStream {
        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public synchronized int read(byte[] target, int offset, int length) throws IOException {
            try {
                ByteBuffer room = ByteBuffer.wrap(target, offset, length);
                return length == 0 || fill(room) ? room.position() - offset : -1;
            } finally {
                Reference.reachabilityFence(this);
            }
        }

        @Override
        public int available() {
            synchronized (ByteSink.this) {
                return chunks.stream().mapToInt(ByteBuffer::remaining).sum();
            }
        }

        @Override
        public void close() {
            discard();
        }
    }

    private final Duration timeout;
    /** Each has its message's length as its limit. */
    private final Deque<ByteBuffer> chunks = new ArrayDeque<>();

    private final Deque<ByteBuffer> spare = new ArrayDeque<>();
    /** The room of the read that waits. */
    private @Nullable ByteBuffer waiting;

    private long received;
    private boolean wide;
    private boolean closed;

    ByteSink(Streams streams, Key key, Replies replies, Duration timeout) {
        super(streams, key, replies);
        this.timeout = timeout;
    }

    @Override
    boolean keep(ByteBuffer data) {
        int length = data.remaining();
        received += length;
        if (length == 0 || length > Frame.CHUNK) {
            return false;
        } else if (waiting != null && move(data, waiting)) {
            free(length);
            return true;
        }
        ByteBuffer chunk = length == Frame.CHUNK && !spare.isEmpty() ? spare.pop() : ByteBuffer.allocate(length);
        int start = length - data.remaining();
        return chunks.add(chunk.position(start).put(data).position(start));
    }

    /** Returns whether all of it fitted. */
    private static boolean move(ByteBuffer from, ByteBuffer to) {
        int length = Math.min(from.remaining(), to.remaining());
        from.get(to.array(), to.arrayOffset() + to.position(), length);
        to.position(to.position() + length);
        return !from.hasRemaining();
    }

    @Override
    void changed() {
        notifyAll();
    }

    synchronized void discard() {
        closed = true;
        letGo();
        cancel("the stream is closed");
    }

    private void letGo() {
        chunks.clear();
        spare.clear();
        WIDE.release(wide ? 1 : 0);
        wide = false;
    }

    /** Puts at least one byte, or returns false at the end. */
    private synchronized boolean fill(ByteBuffer room) throws IOException {
        int start = room.position();
        while (!chunks.isEmpty() && move(chunks.element(), room)) {
            ByteBuffer chunk = chunks.remove();
            free(chunk.limit());
            if (chunk.limit() == Frame.CHUNK) {
                spare.push(chunk);
            }
        }
        renew();
        if (room.position() == start) {
            await(room);
        }
        return room.position() > start;
    }

    private void await(ByteBuffer room) throws IOException {
        int start = room.position();
        long began = System.nanoTime();
        waiting = room;
        if (!wide && received >= Frame.WIDE_WINDOW && WIDE.tryAcquire()) {
            // The stream is long, and its reader keeps up.
            wide = true;
            widen();
        }
        try {
            while (room.position() == start && !hasEnded()) {
                long left = timeout.toNanos() - (System.nanoTime() - began);
                if (left <= 0) {
                    throw new InterruptedIOException("no bytes came in " + timeout.toMillis() + " ms");
                }
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            if (room.position() == start) {
                throw new InterruptedIOException("the reader was interrupted");
            }
        } finally {
            waiting = null;
        }
    }

    /** Throws if it has ended badly. */
    private boolean hasEnded() throws IOException {
        Ending ending = ending();
        if (ending == null) {
            return false;
        }
        letGo();
        Supplier<Throwable> made = ending.fault();
        if (closed) {
            throw new IOException("the stream is closed");
        } else if (made != null) {
            Throwable fault = made.get();
            throw fault instanceof IOException own ? own : new IOException(fault.getMessage(), fault);
        }
        return true;
    }
}
