package io.weft.core.stream;

import io.weft.api.Address;
import io.weft.api.stream.StreamOptions;
import io.weft.core.memory.Allocations;
import io.weft.spi.OwnMemory;
import io.weft.spi.Segments;
import io.weft.spi.StreamTransport;
import java.nio.ByteBuffer;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for a stream's transport once that has ended, with the bytes that were still unread, so that nothing of the
 * provider's is held. Used under the gate.
 *
 * @param address the stream's
 * @param options its sizes
 * @param unread what had arrived
 * @param storage holds that; null if there was nothing
 */
record StreamRemains(
        Address address,
        StreamOptions options,
        ByteBuffer unread,
        @Nullable OwnMemory storage) implements StreamTransport {
    StreamRemains(Address address, StreamOptions options) {
        this(address, options, ByteBuffer.allocate(0), null);
    }

    /** With a copy of what has arrived. That stays off the heap, as it was: many streams may end at once. */
    StreamRemains salvage(StreamTransport ending, Allocations allocations) {
        int length = ending.readable();
        if (length == 0) {
            return this;
        }
        OwnMemory copy = allocations.allocate(length);
        try {
            ending.peek(copy.buffer(), 0, length);
        } catch (RuntimeException broken) {
            copy.close();
            throw broken;
        }
        return new StreamRemains(address, options, copy.buffer(), copy);
    }

    @Override
    public int readable() {
        return unread.remaining();
    }

    @Override
    public void peek(ByteBuffer target, int offset, int length) {
        Segments.copy(unread, unread.position(), target, offset, length);
    }

    @Override
    public void consume(int length) {
        unread.position(unread.position() + length);
    }

    @Override
    public void shutdownInput() {
        consume(readable());
    }

    @Override
    public int writable() {
        return 0;
    }

    @Override
    public void write(ByteBuffer source, int offset, int length, boolean more) {
        throw new IllegalStateException("the stream has ended");
    }

    @Override
    public boolean hasBacklog() {
        return false;
    }

    @Override
    public void shutdownOutput() {}

    @Override
    public void part() {}

    @Override
    public boolean drained() {
        return true;
    }

    @Override
    public void report(ObjLongConsumer<String> counters) {}

    @Override
    public void close() {
        if (storage != null) {
            storage.close();
        }
    }
}
