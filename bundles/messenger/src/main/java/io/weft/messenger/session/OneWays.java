package io.weft.messenger.session;

import io.weft.api.Views;
import io.weft.messenger.threads.Pace;
import io.weft.messenger.wire.Block;
import io.weft.messenger.wire.Frame;
import io.weft.messenger.wire.FrameReader;
import io.weft.messenger.wire.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One peer's one-way messages and publications, until they are handled. Short ones are copied into pooled blocks, and a
 * long one stays in its view, so that neither makes garbage. Guarded by the session's lock.
 *
 * <pre>
 * In a block:  | length: 4 | is a publication: 4 | tag: 8 | bytes |
 * </pre>
 */
final class OneWays {
    private static final Logger LOG = LoggerFactory.getLogger(OneWays.class);

    private static final int LENGTH = 0;
    private static final int PUBLISHED = LENGTH + Integer.BYTES;
    private static final int TAG = PUBLISHED + Integer.BYTES;
    private static final int BYTES = TAG + Long.BYTES;

    private static final int SMALLEST_BLOCK = 256;
    private static final int LARGEST_BLOCK = 64 << 10;
    private static final int LONGEST_COPIED = LARGEST_BLOCK / 2;

    /** Each may be a loan, which takes a place in the sender's queue. Half of that is left for its answers. */
    private static final int MOST_VIEWS = 512;

    private final ConnectedPeer session;
    private final Shared shared;
    private final Intake intake;
    private final Mailbox mailbox;
    private final Subscriptions subscriptions;
    private final ArrayDeque<Run> spareRuns = new ArrayDeque<>(1);
    private final ArrayDeque<Single> spareSingles = new ArrayDeque<>(0);
    private @Nullable Run open;
    private int blockSize = SMALLEST_BLOCK;
    private int viewsKept;
    private boolean warned;

    /** Short messages in a row. */
    private final class Run extends Mailbox.Item {
        @Nullable
        Block block;

        int at;
        int handled;
        long handledBytes;

        Block block() {
            return Objects.requireNonNull(block);
        }

        @Nullable
        Handler handler() {
            ByteBuffer memory = block().memory;
            return handlerOf(memory.getInt(at + PUBLISHED) != 0, memory.getLong(at + TAG));
        }

        @Override
        @Nullable
        Pace pace() {
            return paceOf(handler());
        }

        @Override
        boolean begin() {
            open = open == this ? null : open;
            return true;
        }

        @Override
        void run(Stretch stretch) {
            Block from = block();
            for (Handler handler = handler(); ; ) {
                int start = at;
                int length = from.memory.getInt(start + LENGTH);
                at += BYTES + length;
                handled++;
                handledBytes += length;
                handle(
                        handler,
                        from.memory.getInt(start + PUBLISHED) != 0,
                        from.memory.getLong(start + TAG),
                        from.view(start + BYTES, length));
                if (at == from.used()) {
                    return;
                }
                handler = handler();
                if (!stretch.admits(paceOf(handler))) {
                    return;
                }
            }
        }

        @Override
        boolean finish() {
            left(handled, handledBytes);
            handled = 0;
            handledBytes = 0;
            Block from = block();
            if (at < from.used()) {
                return false;
            }
            blockSize = 4 * at < blockSize ? Math.max(blockSize / 2, SMALLEST_BLOCK) : blockSize;
            block = null;
            at = 0;
            spareRuns.add(this);
            shared.pieces().blocks().release(from);
            return true;
        }
    }

    /** A long message, in a view or in an array. */
    private final class Single extends Mailbox.Item {
        boolean published;
        long tag;
        int length;
        byte[] bytes = Frame.EMPTY;

        @Nullable
        Views views;

        @Override
        @Nullable
        Pace pace() {
            return paceOf(handlerOf(published, tag));
        }

        @Override
        void run(Stretch stretch) {
            ByteBuffer view =
                    views != null ? views.bytes(0) : ByteBuffer.wrap(bytes).asReadOnlyBuffer();
            handle(handlerOf(published, tag), published, tag, view);
        }

        @Override
        boolean finish() {
            left(1, length);
            Views kept = views;
            views = null;
            bytes = Frame.EMPTY;
            if (kept != null) {
                viewsKept--;
                shared.batches().giveBack(kept);
            }
            spareSingles.add(this);
            return true;
        }
    }

    OneWays(ConnectedPeer session, Intake intake, Mailbox mailbox, Subscriptions subscriptions) {
        this.session = session;
        this.intake = intake;
        this.mailbox = mailbox;
        this.subscriptions = subscriptions;
        shared = session.shared;
    }

    private @Nullable Handler handlerOf(boolean published, long tag) {
        return published ? subscriptions.handlerOf(tag) : shared.handlers().of(tag);
    }

    private static @Nullable Pace paceOf(@Nullable Handler handler) {
        return handler == null ? null : handler.pace;
    }

    private void handle(@Nullable Handler handler, boolean published, long tag, ByteBuffer bytes) {
        if (handler != null) {
            handler.view(session, bytes);
        } else if (!published && !warned) {
            warned = true;
            LOG.warn(
                    "{} sends one-way messages with tag {}, which has no handler; only this one is logged",
                    session,
                    tag);
        }
    }

    private void left(int count, long bytes) {
        var unused = intake.begun(count);
        intake.left(count, bytes, true);
        session.progressed();
    }

    /** From within a poll: takes the frame that the source has made whole. Returns whether it keeps the views. */
    boolean arrived(FrameReader frame, ByteBuffer source, Views views) {
        int length = frame.length();
        boolean published = frame.kind() == Kind.PUBLICATION;
        intake.check(length);
        if (length > LONGEST_COPIED || !frame.isInPlace()) {
            return addSingle(frame, source, views);
        }
        Run run = open;
        Block block = (run != null && mailbox.endsWith(run) && run.block().fits(BYTES + length)
                        ? run
                        : addRun(BYTES + length))
                .block();
        int at = block.append(BYTES + length);
        block.memory
                .putInt(at + LENGTH, length)
                .putInt(at + PUBLISHED, published ? 1 : 0)
                .putLong(at + TAG, frame.tag())
                .put(at + BYTES, source, frame.offset(), length);
        intake.arrived(length);
        return false;
    }

    private Run addRun(int bytes) {
        if (open != null && mailbox.endsWith(open)) {
            blockSize = Math.min(4 * blockSize, LARGEST_BLOCK);
        } else if (open != null) {
            // Other messages come between, so large blocks would stay mostly empty.
            blockSize = SMALLEST_BLOCK;
        }
        Run run = spareRuns.isEmpty() ? new Run() : spareRuns.removeLast();
        run.block = shared.pieces().blocks().takeShort(Math.max(blockSize, bytes));
        mailbox.add(run);
        open = run;
        return run;
    }

    private boolean addSingle(FrameReader frame, ByteBuffer source, Views views) {
        boolean keeps = frame.isInPlace() && views.size() == 1 && viewsKept < MOST_VIEWS;
        Single single = spareSingles.isEmpty() ? new Single() : spareSingles.removeLast();
        single.published = frame.kind() == Kind.PUBLICATION;
        single.tag = frame.tag();
        single.length = frame.length();
        single.bytes = keeps ? Frame.EMPTY : frame.parts(source).joined();
        single.views = keeps ? views : null;
        viewsKept += keeps ? 1 : 0;
        mailbox.add(single);
        intake.arrived(single.length);
        return keeps;
    }
}
