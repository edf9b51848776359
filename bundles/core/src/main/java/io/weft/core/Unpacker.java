package io.weft.core;

import io.weft.api.EndpointOptions;
import io.weft.spi.Header;
import io.weft.spi.Segments;
import java.nio.ByteBuffer;

/** Presents the messages of a {@link Pack}, each as if it had come alone. One serves a whole domain. */
final class Unpacker {
    private final Pack pack = new Pack();
    private final Header message = new Header();

    // The next message, and where its payload is.
    private int index;
    private int at;

    /** Returns false for later. The channel then remembers how far it got, since the pack will be presented again. */
    boolean deliver(PeerChannel from, Header header, ByteBuffer source, int offset) {
        pack.readRows(header, source, offset);
        message.flags = header.flags & Header.TAGGED;
        index = Math.min(from.unpacked, pack.count);
        at = offset + pack.firstPayload() + pack.sizeOfFirst(index);
        from.unpacked = 0;
        while (index < pack.count) {
            if (!deliverRun(from, source)) {
                message.tag = pack.tag(index);
                message.length = pack.size(index);
                if (!from.deliver(message, source, at)) {
                    from.unpacked = index;
                    return false;
                }
                index++;
                at += message.length;
            }
        }
        return true;
    }

    /** Completes the oldest receives for as long as each takes the next message whole. Returns whether any did. */
    private boolean deliverRun(PeerChannel from, ByteBuffer source) {
        Peer peer = from.peer;
        PostedReceives posted = from.posted(message.has(Header.TAGGED));
        int taken = peer.arrivals.isEmpty() ? match(posted, peer, from.completions) : 0;
        if (taken == 0) {
            return false;
        }
        int bytes = copy(source, posted.ring, taken);
        posted.ring.dropOldest(taken);
        from.completions.added(taken);
        index += taken;
        at += bytes;
        peer.receivedMessages += taken;
        peer.receivedBytes += bytes;
        for (int counted = 0; peer.endpoint.counts && counted < taken; counted++) {
            peer.endpoint.count(EndpointOptions.Counted.RECEIVE, true);
        }
        return true;
    }

    /** Writes the completions of a run, and returns how long it is. The loop makes no call, so it stays in registers. */
    private int match(PostedReceives posted, Peer peer, CoreCompletionQueue completions) {
        ReceiveRing receives = posted.ring;
        int most = Math.min(pack.count - index, receives.oldestInARow());
        long[] done = completions.ringWithRoomFor(most);
        int firstRow = completions.tailRow();
        int firstSlot = receives.oldestSlot();
        // A run ends where either ring does.
        most = Math.min(most, (done.length - firstRow) / Batch.STRIDE);
        int flags = PostedReceive.completionFlags(message.has(Header.TAGGED), 0);
        int sender = peer.entry.slot;
        long handle = peer.entry.handle;
        int taken = 0;
        while (taken < most) {
            // Messages that are alike are looked at once.
            long tag = message.has(Header.TAGGED) ? pack.tag(index + taken) : 0;
            int size = pack.size(index + taken);
            if (!posted.reachesRing(tag, sender)) {
                return taken;
            }
            for (int end = pack.alike ? most : taken + 1; taken < end; taken++) {
                int slot = firstSlot + taken;
                if (!receives.takesWhole(slot, tag, sender, size)) {
                    return taken;
                }
                long context = receives.context(slot);
                int row = firstRow + taken * Batch.STRIDE;
                Batch.write(done, row, context, flags, size, tag, 0, handle, receives.offset(slot));
            }
        }
        return taken;
    }

    /** Copies a run's payloads, those to adjacent ranges as one. Returns how many bytes that was. */
    @SuppressWarnings("ReferenceEquality")
    private int copy(ByteBuffer source, ReceiveRing receives, int messages) {
        int firstSlot = receives.oldestSlot();
        int copied = 0;
        for (int next = 0; next < messages; ) {
            ByteBuffer target = receives.buffer(firstSlot + next);
            int start = receives.offset(firstSlot + next);
            int end = start;
            do {
                end += pack.size(index + next++);
            } while (next < messages
                    && receives.buffer(firstSlot + next) == target
                    && receives.offset(firstSlot + next) == end);
            Segments.copy(source, at + copied, target, start, end - start);
            copied += end - start;
        }
        return copied;
    }
}
