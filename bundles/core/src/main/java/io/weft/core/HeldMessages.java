package io.weft.core;

import io.weft.spi.Header;
import io.weft.spi.Inbox;
import io.weft.spi.Settings;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The messages that wait for receives, within the limits in bytes. */
final class HeldMessages {
    /** What a peer may hold when others have used up the shared part, so that it keeps flowing. */
    private static final int PEER_FLOOR = 64 * 1024;

    private static final int SMALLEST_CLASS = 5;
    private static final int LARGEST_CLASS = 20;
    private static final int POOL_LIMIT = 4 << 20;

    /** An index that a burst has grown past this is given up once it is empty. */
    private static final int MOST_KEPT_ROWS = 1 << 15;

    final long peerLimit;
    private final long limit;
    private final ReceiveQueue queue;
    private final List<ArrayDeque<HeldMessage>> pools = new ArrayList<>();
    private HeldIndex index = new HeldIndex(this::take);
    private int pooledBytes;
    private int listedCount;
    private long bytes;

    HeldMessages(ReceiveQueue queue, Settings settings) {
        this.queue = queue;
        limit = Math.min(
                settings.get(CoreSettings.UNEXPECTED_ENDPOINT_LIMIT),
                Runtime.getRuntime().maxMemory() / 8);
        peerLimit = Math.min(settings.get(CoreSettings.UNEXPECTED_PEER_LIMIT), limit / 2);
    }

    boolean isEmpty() {
        return listedCount == 0;
    }

    /** The last quarter of the limit is kept for peers that hold little. */
    long room(Peer peer) {
        long shared = limit - limit / 4 - bytes;
        long floor = Math.min(PEER_FLOOR - peer.heldBytes, limit - bytes);
        return Math.min(peerLimit - peer.heldBytes, Math.max(shared, floor));
    }

    HeldMessage add(PeerChannel from, Header header, int stored) {
        HeldMessage message = take(stored);
        Peer peer = from.peer;
        message.describe(from, header.flags, header.has(Header.TAGGED) ? header.tag : 0, header.data, header.length);
        message.bytes.set(message.storage, 0, stored);
        index.add(message);
        listedCount++;
        peer.heldCount++;
        charge(peer, stored + (long) Inbox.MESSAGE_OVERHEAD);
        return message;
    }

    /** A listed message has all its bytes, and only this refers to it. The object may be recycled. */
    void settle(HeldMessage message) {
        if (listedCount > RowTable.FEW && message.length <= HeldIndex.PARKED_SIZE) {
            index.park(message);
            recycle(message);
        }
    }

    private void charge(Peer peer, long more) {
        peer.heldBytes += more;
        bytes += more;
    }

    /** The oldest message that the receive accepts; null if there is none. The source is the receive's, if known. */
    @Nullable
    HeldMessage find(PostedReceive receive, @Nullable Peer source) {
        return index.find(receive, source);
    }

    /** A peer's messages, listed or not, from the oldest. */
    List<HeldMessage> from(Peer peer) {
        return index.from(peer);
    }

    /** Takes a message out of matching. It still counts against its peer. */
    void unlist(HeldMessage message) {
        if (message.listed) {
            message.listed = false;
            listedCount--;
            index.unlist(message);
        }
    }

    void remove(HeldMessage message) {
        Peer peer = message.peer();
        peer.heldCount--;
        listedCount -= message.listed ? 1 : 0;
        index.remove(message);
        message.listed = false;
        charge(peer, -(message.bytes.length() + (long) Inbox.MESSAGE_OVERHEAD));
        recycle(message);
        if (bytes == 0 && index.capacity() > MOST_KEPT_ROWS) {
            index = new HeldIndex(this::take);
        }
    }

    private void recycle(HeldMessage message) {
        message.channel = null;
        message.rendezvous = null;
        message.receive = null;
        message.failure = null;
        message.arriving = false;
        int capacity = message.storage.capacity();
        if (sizeClass(capacity) <= LARGEST_CLASS && pooledBytes + capacity < Math.min(POOL_LIMIT, limit / 4)) {
            pooledBytes += capacity + Inbox.MESSAGE_OVERHEAD;
            pool(sizeClass(capacity)).addLast(message);
        }
    }

    private HeldMessage take(int stored) {
        int sizeClass = sizeClass(stored);
        if (sizeClass > LARGEST_CLASS) {
            return new HeldMessage(queue, stored);
        }
        HeldMessage pooled = pool(sizeClass).pollLast();
        if (pooled == null) {
            return new HeldMessage(queue, 1 << sizeClass);
        }
        pooledBytes -= pooled.storage.capacity() + Inbox.MESSAGE_OVERHEAD;
        return pooled;
    }

    private static int sizeClass(int size) {
        return Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(size, 1 << SMALLEST_CLASS) - 1);
    }

    private ArrayDeque<HeldMessage> pool(int sizeClass) {
        while (pools.size() <= sizeClass - SMALLEST_CLASS) {
            pools.add(new ArrayDeque<>(1));
        }
        return pools.get(sizeClass - SMALLEST_CLASS);
    }
}
