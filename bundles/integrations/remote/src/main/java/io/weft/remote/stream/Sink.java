package io.weft.remote.stream;

import io.weft.messenger.Peer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The receiving end of a stream, whose state its monitor guards. Thread-safe. */
abstract class Sink {
    record Key(Peer peer, long id) {}

    /** How a stream ended: well, or with what a supplier makes on the application's thread. */
    record Ending(@Nullable Supplier<Throwable> fault) {}

    final Key key;
    final Replies replies;
    private final Streams streams;
    private @Nullable Ending ending;
    /** What the peer may still send. */
    private int credit;
    /** What it may be granted. */
    private int freed = Frame.WINDOW;

    private int window = Frame.WINDOW;

    Sink(Streams streams, Key key, Replies replies) {
        this.streams = streams;
        this.key = key;
        this.replies = replies;
    }

    /** Keeps a copy, under the monitor; or returns false if it was not asked for. */
    abstract boolean keep(ByteBuffer data);

    /** Under the monitor, after data or the end. It does not block. */
    abstract void changed();

    final synchronized void accept(byte kind, ByteBuffer rest) {
        if (ending != null) {
            return;
        }
        switch (kind) {
            case Frame.DATA -> {
                credit -= Frame.cost(rest.remaining());
                if (credit < 0 || !keep(rest)) {
                    cancel("the peer sent more than it was asked for");
                }
                changed();
            }
            case Frame.END -> end(new Ending(null));
            case Frame.THREW -> {
                byte[] reply = Frame.rest(rest);
                end(new Ending(() -> thrownIn(reply)));
            }
            default -> abort(StandardCharsets.UTF_8.decode(rest).toString());
        }
    }

    private Throwable thrownIn(byte[] reply) {
        try {
            replies.read(reply);
            return replies.failure("the stream failed, with no exception");
        } catch (Throwable thrown) {
            return thrown;
        }
    }

    final synchronized void abort(String why) {
        end(new Ending(() -> replies.failure(why)));
    }

    /** Also tells the source. */
    final synchronized void cancel(String why) {
        if (ending == null) {
            abort(why);
            streams.post(key.peer, Frame.of(Frame.CANCEL, key.id));
        }
    }

    private void end(Ending how) {
        if (ending == null) {
            ending = how;
            streams.forget(this);
            changed();
        }
    }

    final synchronized @Nullable Ending ending() {
        return ending;
    }

    /** A message of that length is no longer held. A {@link #renew} must follow before the next is waited for. */
    final synchronized void free(int length) {
        freed += Frame.cost(length);
    }

    final synchronized void widen() {
        freed += Frame.WIDE_WINDOW - window;
        window = Frame.WIDE_WINDOW;
        renew();
    }

    /** The first call starts the source. */
    final synchronized void renew() {
        if (freed >= window / 4 && ending == null) {
            credit += freed;
            grant(Frame.CREDIT, freed);
            freed = 0;
        }
    }

    final void grant(byte kind, int more) {
        streams.post(key.peer, Frame.grant(kind, key.id, more));
    }
}
