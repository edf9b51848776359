package io.weft.api.stream;

import io.weft.api.Address;
import org.jspecify.annotations.Nullable;

/**
 * How a stream is opened. A size of 0 leaves the choice to the provider's settings. Immutable: each {@code with} method
 * returns a changed copy.
 *
 * @param local this side's address; null for a free one, and for a listener first the one in the hints
 * @param sendBufferSize bytes that were written and may still be on their way
 * @param receiveBufferSize bytes that the peer can write before this side reads
 * @param sendQueueSize transfers that may be on their way at a time
 * @param receiveQueueSize the peer's credits: transfers that it may start before it hears from this side
 */
public record StreamOptions(
        @Nullable Address local, int sendBufferSize, int receiveBufferSize, int sendQueueSize, int receiveQueueSize) {
    public static final int SMALLEST_BUFFER = 64;
    public static final int LARGEST_BUFFER = 256 << 20;
    public static final int LONGEST_QUEUE = 1024;

    private static final StreamOptions DEFAULTS = new StreamOptions(null, 0, 0, 0, 0);

    public StreamOptions {
        check("send buffer", sendBufferSize, SMALLEST_BUFFER, LARGEST_BUFFER);
        check("receive buffer", receiveBufferSize, SMALLEST_BUFFER, LARGEST_BUFFER);
        check("send queue", sendQueueSize, 1, LONGEST_QUEUE);
        check("receive queue", receiveQueueSize, 1, LONGEST_QUEUE);
    }

    private static void check(String what, int size, int least, int most) {
        if (size != 0 && (size < least || size > most)) {
            throw new IllegalArgumentException("a " + what + "'s size is " + least + " to " + most + ", not " + size);
        }
    }

    public static StreamOptions defaults() {
        return DEFAULTS;
    }

    public StreamOptions withLocal(@Nullable Address address) {
        return new StreamOptions(address, sendBufferSize, receiveBufferSize, sendQueueSize, receiveQueueSize);
    }

    public StreamOptions withSendBufferSize(int bytes) {
        return new StreamOptions(local, bytes, receiveBufferSize, sendQueueSize, receiveQueueSize);
    }

    public StreamOptions withReceiveBufferSize(int bytes) {
        return new StreamOptions(local, sendBufferSize, bytes, sendQueueSize, receiveQueueSize);
    }

    public StreamOptions withSendQueueSize(int transfers) {
        return new StreamOptions(local, sendBufferSize, receiveBufferSize, transfers, receiveQueueSize);
    }

    public StreamOptions withReceiveQueueSize(int credits) {
        return new StreamOptions(local, sendBufferSize, receiveBufferSize, sendQueueSize, credits);
    }
}
