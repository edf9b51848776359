package io.weft.provider.tcp;

import io.weft.spi.Inbox;
import io.weft.spi.MappedFiles;
import io.weft.spi.Span;
import io.weft.spi.support.TcpSocket;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Cuts a socket's bytes into frames, with one read for each poll. Long runs of direct memory are read into in place,
 * and all else passes through one staging buffer. Used under the gate.
 */
final class FrameReader {
    /** How far it reads ahead behind a long frame, where the next is likely long too and is better read in place. */
    private static final int SHORT_READ = 1024;

    private final StagingPool pool;
    private final Span span;
    private final TcpSocket socket;
    private final ByteOrder order;
    private final Arrivals arrivals;
    private final Frame frame = new Frame();

    // Unparsed bytes are those from start to end.
    private ByteBuffer staging = StagingPool.NONE;
    private int start;
    private int end;

    /** Whether the frame's header is consumed, and its payload is not. */
    private boolean inPayload;

    private int payloadDone;
    private long bytesRead;
    private boolean lastWasLong;
    private boolean lastWasFull;

    /** Whether the next frame has nowhere to go yet. */
    private boolean held;

    private boolean retry;
    private boolean wasHeld;
    private boolean heard;
    private boolean windingDown;
    private boolean beginAgain;

    /** Why no more bytes will come. */
    private @Nullable IOException ending;

    FrameReader(TcpDomain domain, TcpSocket socket, ByteOrder order, Arrivals arrivals) {
        pool = domain.staging;
        span = domain.readSpan;
        this.socket = socket;
        this.order = order;
        this.arrivals = arrivals;
    }

    /** Returns 0 only if nothing moved. */
    int poll() {
        int work = 0;
        lastWasFull = false;
        if (held && (retry || arrivals.isRelieved())) {
            retry = false;
            held = false;
            parse();
            work = 1;
        } else if (wantsBytes()) {
            work = read();
        }
        if (start == end) {
            start = 0;
            end = 0;
            staging = pool.release(staging);
        }
        return work;
    }

    private int read() {
        ByteBuffer inPlace = inPayload && !held && start == end ? placeForPayload() : null;
        int bytes;
        try {
            bytes = inPlace == null ? readToStaging() : socket.stream.read(inPlace);
            if (bytes < 0 || (bytes == 0 && windingDown)) {
                throw new EOFException("the peer closed the connection");
            }
        } catch (IOException fault) {
            ending = fault;
            windDown();
            return 1;
        }
        if (bytes == 0) {
            return 0;
        }
        heard = true;
        bytesRead += bytes;
        if (inPlace == null) {
            end += bytes;
        } else {
            payloadDone += bytes;
            lastWasLong = true;
        }
        if (!held) {
            parse();
        }
        return 1;
    }

    private @Nullable ByteBuffer placeForPayload() {
        int left = frame.payloadSize - payloadDone;
        boolean suits = frame.payloadSize >= FrameWriter.IN_PLACE_SIZE
                && arrivals.destination().locate(payloadDone, span)
                && MappedFiles.isPlainDirect(span.buffer())
                && span.length >= Math.min(left, FrameWriter.IN_PLACE_SIZE);
        return suits ? span.view(Math.min(left, FrameWriter.MOST_PER_CALL)) : null;
    }

    private int readToStaging() throws IOException {
        if (staging.capacity() == 0) {
            staging = pool.borrow(order);
        } else if (start > 0) {
            staging.limit(end).position(start).compact();
            end -= start;
            start = 0;
        }
        try {
            int limit = lastWasLong && end == 0 ? SHORT_READ : staging.capacity();
            int bytes = socket.stream.read(staging.limit(limit).position(end));
            lastWasLong &= bytes == 0;
            lastWasFull = end + bytes == staging.capacity();
            return bytes;
        } finally {
            staging.clear();
        }
    }

    private void parse() {
        while (inPayload ? takePayload() : takeHeader()) {
            // Each step has done its work.
        }
        wasHeld |= held;
    }

    private boolean takeHeader() {
        if (!frame.decode(staging, start, end - start)) {
            return false;
        }
        int payload = start + frame.headerSize;
        boolean whole = frame.payloadSize <= end - payload;
        if (arrivals.isPlainMessage(frame) && (whole || frame.payloadSize <= Inbox.IN_ORDER_SIZE)) {
            if (!whole) {
                return false;
            }
            held = !arrivals.deliver(frame, staging, payload);
            if (!held) {
                start = payload + frame.payloadSize;
            }
        } else {
            if (windingDown && !canBeWhole(payload)) {
                return false;
            }
            held = !arrivals.begin(frame);
            if (!held) {
                start = payload;
                inPayload = true;
                payloadDone = 0;
            }
        }
        return !held;
    }

    /** The inbox no longer limits what it holds, so it is spared a length that the peer only claims. */
    private boolean canBeWhole(int payload) {
        if (frame.payloadSize > end - payload + (ending == null ? mostUnread() : 0)) {
            ending = ending != null ? ending : new EOFException("the peer left in the middle of a message");
            return false;
        }
        return true;
    }

    private boolean takePayload() {
        if (beginAgain) {
            beginAgain = false;
            if (!canBeWhole(start) || !arrivals.begin(frame)) {
                return false;
            }
        }
        held = arrivals.awaitsReceive();
        if (held) {
            return false;
        }
        int bytes = Math.min(end - start, frame.payloadSize - payloadDone);
        if (bytes > 0) {
            arrivals.destination().copyFrom(payloadDone, staging, start, bytes);
            start += bytes;
            payloadDone += bytes;
        }
        if (payloadDone < frame.payloadSize) {
            return false;
        }
        inPayload = false;
        arrivals.finish(frame);
        return true;
    }

    void resume() {
        if (held) {
            retry = true;
            socket.pollAgain();
        }
    }

    /** The peer is gone: what the socket still holds is the last, and nothing may wait any longer. */
    void windDown() {
        if (!windingDown) {
            windingDown = true;
            beginAgain = arrivals.awaitsReceive();
            arrivals.windDown();
            resume();
        }
    }

    /** While held it reads on as far as there is room, so as to notice the end of the stream. */
    boolean wantsBytes() {
        return ending == null && end - start < StagingPool.SIZE;
    }

    /** Throws why the stream ended, once all that arrived before has been presented. */
    void checkOpen() throws IOException {
        if (ending != null && !retry) {
            throw ending;
        }
    }

    /** Whether the last poll left a frame unfinished, with more of it likely in the socket. */
    boolean isBehind() {
        return lastWasFull && inPayload && !held;
    }

    boolean isHeld() {
        return held;
    }

    long bytesRead() {
        return bytesRead;
    }

    boolean awaitsPeer() {
        return inPayload || start != end || arrivals.awaitsData();
    }

    /** Whether it has been held since the last call. */
    boolean takeWasHeld() {
        boolean was = wasHeld;
        wasHeld = held;
        return was;
    }

    /** Whether bytes have arrived since the last call. */
    boolean takeHeard() {
        boolean was = heard;
        heard = false;
        return was;
    }

    void close() {
        held = false;
        staging = pool.release(staging);
    }

    /** More than the socket can hold. The JDK reports half of what Linux has set aside. */
    private long mostUnread() {
        try {
            return 2L * socket.channel.getOption(StandardSocketOptions.SO_RCVBUF) + StagingPool.SIZE;
        } catch (IOException broken) {
            return 0;
        }
    }
}
