package io.weft.core;

import io.weft.api.Operation;
import io.weft.spi.Header;
import io.weft.spi.Inbox;
import io.weft.spi.Settings;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The messages that wait for receives, within the limits in bytes, and found by tag, by peer or by age. */
final class HeldMessages {
    /** What a peer may hold when others have used up the shared part, so that it keeps flowing. */
    private static final int PEER_FLOOR = 64 * 1024;

    private static final int SMALLEST_CLASS = 5;
    private static final int LARGEST_CLASS = 20;
    private static final int POOL_LIMIT = 4 << 20;

    /** Tagged or untagged messages. */
    private static final class Index {
        final NodeTable<HeldMessage> byTag = new NodeTable<>();
        final Node<HeldMessage> byArrival = Node.list();
    }

    final long peerLimit;
    private final long limit;
    private final ReceiveQueue queue;
    private final Index tagged = new Index();
    private final Index untagged = new Index();
    private final List<ArrayDeque<HeldMessage>> pools = new ArrayList<>();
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
        message.flags = header.flags;
        message.tag = header.has(Header.TAGGED) ? header.tag : 0;
        message.data = header.data;
        message.length = header.length;
        message.sender = peer.entry.slot;
        message.channel = from;
        message.bytes.set(message.storage, 0, stored);
        message.listed = true;
        Index index = header.has(Header.TAGGED) ? tagged : untagged;
        index.byTag.add(message.byTag, NodeTable.hash(message.tag));
        index.byArrival.append(message.byArrival);
        listedCount++;
        peer.held.append(message.byPeer);
        peer.heldCount++;
        charge(peer, stored + (long) Inbox.MESSAGE_OVERHEAD);
        return message;
    }

    private void charge(Peer peer, long more) {
        peer.heldBytes += more;
        bytes += more;
    }

    /** The oldest message that the receive accepts; null if there is none. The source is the receive's, if known. */
    @Nullable
    HeldMessage find(PostedReceive receive, @Nullable Peer source) {
        int kind = receive.is(Operation.TAGGED) ? Header.TAGGED : 0;
        Index index = kind != 0 ? tagged : untagged;
        Node<HeldMessage> list =
                receive.ignore == 0 ? index.byTag.bucket(NodeTable.hash(receive.tag)) : index.byArrival;
        // Either list holds the answer, so walking both in step costs as much as the shorter: one peer's flood does not
        // slow the receives that are directed at another.
        Node<HeldMessage> own = source == null ? list : source.held;
        for (Node<HeldMessage> a = list.next, b = own.next; a != list && b != own; a = a.next, b = b.next) {
            if (receive.accepts(a.item().tag, a.item().sender)) {
                return a.item();
            }
            HeldMessage other = b.item();
            if (other.listed && (other.flags & Header.TAGGED) == kind && receive.accepts(other.tag, other.sender)) {
                return other;
            }
        }
        return null;
    }

    /** Takes a message out of matching. It still counts against its peer. */
    void unlist(HeldMessage message) {
        if (message.listed) {
            message.listed = false;
            listedCount--;
            ((message.flags & Header.TAGGED) != 0 ? tagged : untagged).byTag.remove(message.byTag);
            message.byArrival.unlink();
        }
    }

    void remove(HeldMessage message) {
        unlist(message);
        Peer peer = message.peer();
        message.byPeer.unlink();
        peer.heldCount--;
        charge(peer, -(message.bytes.length() + (long) Inbox.MESSAGE_OVERHEAD));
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
