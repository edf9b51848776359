package io.weft.provider.rstream;

import io.weft.api.Failure;
import io.weft.spi.Channel;
import io.weft.spi.DomainContext;
import io.weft.spi.Header;
import io.weft.spi.Inbox;
import io.weft.spi.OwnMatching;
import io.weft.spi.Receive;
import io.weft.spi.Segments;
import io.weft.spi.Timer;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Keeps a receive posted for each notice that can be on its way, where the provider beneath matches by itself. */
final class NoticeReceives {
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final class Slot implements Receive {
        private final ByteBuffer notice = Notice.newBuffer();
        private final Segments buffers = new Segments();

        Slot() {
            buffers.set(notice, 0, Notice.MAX_SIZE);
        }

        @Override
        public Segments buffers() {
            return buffers;
        }

        @Override
        public int modifiers() {
            return 0;
        }

        @Override
        public long tag() {
            return 0;
        }

        @Override
        public long ignore() {
            return 0;
        }

        @Override
        public long context() {
            return 0;
        }

        @Override
        public int minFree() {
            return 0;
        }

        @Override
        public @Nullable Channel source() {
            return null;
        }

        @Override
        public void arrived(Header header, @Nullable Inbox from, int position, boolean last) {
            stream.hear(notice, 0, header.length);
            // Before its credit can go back.
            unposted.add(this);
            post();
            stream.advance();
        }

        @Override
        public void abort(Failure cause) {
            stream.falter(cause);
        }
    }

    private final RingStream stream;
    private final OwnMatching matching;
    private final ArrayDeque<Slot> unposted = new ArrayDeque<>();
    private final Timer retry;
    private boolean posting;
    private boolean stopped;

    NoticeReceives(RingStream stream, OwnMatching matching, int count, DomainContext context) {
        this.stream = stream;
        this.matching = matching;
        retry = context.timer(this::post);
        for (int i = 0; i < count; i++) {
            unposted.add(new Slot());
        }
        post();
    }

    private void post() {
        // A receive may complete within its own post.
        if (posting) {
            return;
        }
        posting = true;
        try {
            for (Slot slot; !stopped && (slot = unposted.poll()) != null; ) {
                if (!matching.post(slot)) {
                    unposted.addFirst(slot);
                    retry.schedule(RETRY_NANOS);
                    return;
                }
            }
        } finally {
            posting = false;
        }
    }

    void stop() {
        stopped = true;
        retry.cancel();
    }
}
