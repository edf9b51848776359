package io.weft.provider.efa.rxr;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** The memory in which an endpoint keeps requests that cannot be finished yet, and its limit. Used under the gate. */
final class Backlog {
    private static final int SMALLEST_BITS = 6;
    private static final int SPARE_BYTES = 2 << 20;

    /** Requests that are merely early are never held back, so they may pass the limit by this factor. */
    private static final int HARD_FACTOR = 4;

    private final long limit;
    private final List<ArrayDeque<ByteBuffer>> spare = new ArrayList<>();
    private long held;
    private int spareBytes;

    Backlog(long limit) {
        this.limit = limit;
    }

    boolean isEmpty() {
        return held == 0;
    }

    boolean isFull() {
        return held >= limit;
    }

    /**
     * Counts a request's cost.
     *
     * @throws WeftException {@code LIMIT} if the endpoint holds far too much
     */
    void charge(int cost) {
        if (held + cost > HARD_FACTOR * limit) {
            throw new WeftException(ErrorCode.LIMIT, "too much has arrived out of order; raise efa.backlog.limit");
        }
        held += cost;
    }

    void refund(long cost) {
        held -= cost;
    }

    ByteBuffer take(int size) {
        int bits = Math.max(SMALLEST_BITS, Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(1, size) - 1));
        ByteBuffer buffer = spareOf(bits).pollLast();
        if (buffer == null) {
            return ByteBuffer.allocate(1 << bits).order(ByteOrder.LITTLE_ENDIAN);
        }
        spareBytes -= buffer.capacity();
        return buffer;
    }

    void give(ByteBuffer buffer) {
        if (spareBytes + buffer.capacity() <= SPARE_BYTES) {
            spareBytes += buffer.capacity();
            spareOf(Integer.numberOfTrailingZeros(buffer.capacity())).addLast(buffer);
        }
    }

    private ArrayDeque<ByteBuffer> spareOf(int bits) {
        while (spare.size() <= bits) {
            spare.add(new ArrayDeque<>(1));
        }
        return spare.get(bits);
    }
}
