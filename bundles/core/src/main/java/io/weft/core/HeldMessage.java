package io.weft.core;

import io.weft.spi.Inbound;
import io.weft.spi.Rendezvous;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A message that came before its receive: its bytes, or only its header if it was announced. Pooled. */
final class HeldMessage extends Inbound {
    final ByteBuffer storage;
    private final ReceiveQueue queue;

    int flags;
    long tag;
    long data;
    int length;
    /** Its place in the {@link HeldIndex}. */
    int row;

    @Nullable
    PeerChannel channel;

    @Nullable
    Rendezvous rendezvous;
    /** Whether receives can still match it: not once it is claimed or matched. */
    boolean listed;
    /** Whether its bytes are still coming into the storage. */
    boolean arriving;
    /** The receive that matched it while it was arriving. */
    @Nullable
    PostedReceive receive;

    HeldMessage(ReceiveQueue queue, int capacity) {
        this.queue = queue;
        storage = ByteBuffer.allocate(capacity);
    }

    void describe(PeerChannel from, int headerFlags, long messageTag, long remoteData, int messageLength) {
        channel = from;
        flags = headerFlags;
        tag = messageTag;
        data = remoteData;
        length = messageLength;
        listed = true;
    }

    Peer peer() {
        return Objects.requireNonNull(channel).peer;
    }

    @Override
    public void complete() {
        queue.heldArrived(this);
    }
}
