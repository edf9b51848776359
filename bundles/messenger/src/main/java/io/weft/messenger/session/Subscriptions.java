package io.weft.messenger.session;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.Handle;
import io.weft.api.WeftException;
import io.weft.messenger.Viewer;
import io.weft.messenger.threads.Stages;
import io.weft.messenger.wire.FrameWriter;
import io.weft.messenger.wire.Kind;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Our subscriptions to one peer's topics. Guarded by the session's lock, but for {@link #handlerOf}. */
public final class Subscriptions {
    /** The most that one peer has of another. */
    public static final int LIMIT = 1024;

    private final ConnectedPeer session;
    private final FrameWriter writer;
    private final Mailbox mailbox;
    private final Stages stages;
    private final TagTable<Subscription> byNumber = new TagTable<>();
    private long lastNumber;

    private final class Subscription implements Handle {
        final long number = ++lastNumber;
        final CompletableFuture<Handle> future = new CompletableFuture<>();
        final Handler handler;
        final Consumer<Failure> onEnd;

        /** Null once the future has its outcome. */
        @Nullable
        Future<?> timer;

        boolean evicted;

        Subscription(Handler handler, Consumer<Failure> onEnd) {
            this.handler = handler;
            this.onEnd = onEnd;
        }

        @Override
        public void close() {
            synchronized (session) {
                if (byNumber.remove(number) != null && session.isUp()) {
                    writer.add(Kind.UNSUBSCRIBE, 0, number);
                    session.flush();
                }
            }
        }

        void settle(@Nullable Failure failure) {
            Future<?> pending = timer;
            if (pending == null) {
                return;
            }
            stages.execute(() -> {
                if (failure != null) {
                    future.completeExceptionally(failure.toException());
                } else if (!future.complete(this)) {
                    close();
                }
            });
            timer = null;
            pending.cancel(false);
            if (failure != null) {
                close();
            }
        }

        void tellEnd(Failure cause) {
            try {
                if (byNumber.remove(number) != null) {
                    onEnd.accept(cause);
                }
            } catch (Throwable thrown) {
                Handlers.listenerFailed(thrown);
            }
        }
    }

    Subscriptions(ConnectedPeer session, FrameWriter writer, Mailbox mailbox, Stages stages) {
        this.session = session;
        this.writer = writer;
        this.mailbox = mailbox;
        this.stages = stages;
    }

    @Nullable
    Handler handlerOf(long number) {
        Subscription subscription = byNumber.get(number);
        return subscription == null ? null : subscription.handler;
    }

    CompletableFuture<Handle> subscribe(String topic, Viewer viewer, Consumer<Failure> onEnd) {
        ByteBuffer name = ByteBuffer.wrap(Topics.checked(topic).getBytes(StandardCharsets.UTF_8));
        session.requireOpen();
        if (byNumber.values().size() >= LIMIT) {
            throw new WeftException(ErrorCode.LIMIT, "a peer takes at most " + LIMIT + " subscriptions");
        }
        var subscription = new Subscription(new Handler("topic " + topic, viewer), Objects.requireNonNull(onEnd));
        subscription.timer = session.shared
                .threads()
                .after(session.shared.options().timeout(), () -> {
                    synchronized (session) {
                        subscription.settle(
                                new Failure(ErrorCode.TIMED_OUT, session + " did not answer a subscription"));
                    }
                });
        byNumber.put(subscription.number, subscription);
        writer.add(Kind.SUBSCRIBE, 0, subscription.number, name, null);
        session.flush();
        return subscription.future;
    }

    void confirmed(long number) {
        Optional.ofNullable(byNumber.get(number)).ifPresent(subscription -> subscription.settle(null));
    }

    void evicted(long number, String reason) {
        Subscription subscription = byNumber.get(number);
        if (subscription != null && !subscription.evicted) {
            subscription.settle(null);
            subscription.evicted = true;
            mailbox.post(() -> subscription.tellEnd(
                    new Failure(ErrorCode.LIMIT, session + " dropped the subscription: " + reason)));
        }
    }

    /** The session has ended: fails those that were not confirmed. It can be called again. */
    void end(Failure cause) {
        byNumber.values().forEach(subscription -> subscription.settle(cause));
    }

    /** Outside the lock, after the last message. */
    void tellEnd(Failure cause) {
        byNumber.values().forEach(subscription -> subscription.tellEnd(cause));
    }
}
