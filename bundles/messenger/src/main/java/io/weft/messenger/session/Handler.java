package io.weft.messenger.session;

import io.weft.messenger.Peer;
import io.weft.messenger.Viewer;
import io.weft.messenger.threads.Lane;
import io.weft.messenger.threads.Pace;
import io.weft.messenger.threads.Troubles;
import io.weft.messenger.wire.Frame;
import io.weft.messenger.wire.Kind;
import io.weft.messenger.wire.Parts;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The application's code for one tag or subscription. Nothing that it throws gets past here. Thread-safe. */
final class Handler {
    private static final Logger LOG = LoggerFactory.getLogger(Handlers.class);

    /** An answer that is no reply. */
    record Refusal(Kind kind, String reason) {}

    /** Gives an array, a list of them, or a stage of either. */
    interface Responder {
        @Nullable
        Object respond(Peer peer, Parts request) throws Exception;
    }

    final Pace pace = new Pace();

    /** Where its messages run side by side; null if they run in their peer's order. */
    final @Nullable Lane lane;

    private final String subject;
    private final Responder responder;
    private final @Nullable Viewer viewer;
    private final AtomicBoolean hasFailed = new AtomicBoolean();

    Handler(long tag, Responder responder, @Nullable Lane lane) {
        subject = "tag " + tag;
        this.responder = responder;
        this.lane = lane;
        viewer = null;
    }

    Handler(String subject, Viewer viewer) {
        this.subject = subject;
        this.viewer = Objects.requireNonNull(viewer);
        lane = null;
        responder = (peer, message) -> {
            viewer.view(peer, ByteBuffer.wrap(message.joined()).asReadOnlyBuffer());
            return Frame.EMPTY;
        };
    }

    /** Returns the outcome: a reply's {@link Parts}, a {@link Refusal}, or a stage that is to give a reply. */
    Object respond(Peer peer, Parts request) {
        try {
            Object outcome = responder.respond(peer, request);
            if (outcome instanceof CompletableFuture<?> ready
                    && ready.getClass() == CompletableFuture.class
                    && ready.isDone()) {
                outcome = ready.join();
            }
            return outcome instanceof CompletionStage<?> later ? later : outcomeOf(outcome);
        } catch (Throwable thrown) {
            return failure(thrown);
        }
    }

    /** Returns the {@link Parts} of what the responder gave, or a {@link Refusal}. */
    @SuppressWarnings("unchecked") // The responder's type says so.
    Object outcomeOf(@Nullable Object reply) {
        try {
            return Objects.requireNonNull(reply, "the reply is null") instanceof byte[] whole
                    ? (whole.length == 0 ? Parts.EMPTY : Parts.of(whole))
                    : new Parts((List<byte[]>) reply);
        } catch (Throwable thrown) {
            return failure(thrown);
        }
    }

    /** Takes a message that gets no answer. */
    void view(Peer peer, ByteBuffer bytes) {
        try {
            if (viewer != null) {
                viewer.view(peer, bytes);
                return;
            }
            byte[] copy = new byte[bytes.remaining()];
            bytes.get(copy);
            if (respond(peer, Parts.of(copy)) instanceof CompletionStage<?> later) {
                var unused = later.whenComplete(
                        (reply, thrown) -> Optional.ofNullable(thrown).ifPresent(this::failure));
            }
        } catch (Throwable thrown) {
            var unused = failure(thrown);
        }
    }

    /** What the handler ran out of may be memory, which its answer needs too. */
    Refusal failure(Throwable thrown) {
        for (int attempts = 1; ; attempts++) {
            try {
                return describe(thrown);
            } catch (OutOfMemoryError full) {
                Troubles.awaitMemory(full, attempts);
            }
        }
    }

    private Refusal describe(Throwable thrown) {
        Throwable cause =
                thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
        String described;
        try {
            described = report(cause);
        } catch (Throwable unprintable) {
            described = cause.getClass().getName();
        }
        return new Refusal(Kind.THREW, "the handler for " + subject + " failed: " + described);
    }

    private String report(Throwable cause) {
        // A peer chooses how often a handler fails, so only its first failure is a warning.
        if (!hasFailed.getAndSet(true)) {
            LOG.warn("The handler for {} failed; more failures of it are logged at debug level", subject, cause);
        } else {
            LOG.debug("The handler for {} failed", subject, cause);
        }
        return cause.toString();
    }
}
