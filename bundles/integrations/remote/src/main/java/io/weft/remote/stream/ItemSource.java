package io.weft.remote.stream;

import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Subscribes to a publisher once the peer's subscriber has come, and passes that one's demand on. Thread-safe. */
final class ItemSource extends Source implements Flow.Subscriber<Object> {

    private final Flow.Publisher<?> publisher;
    private final AtomicReference<Flow.@Nullable Subscription> subscription = new AtomicReference<>();
    private final AtomicLong demand = new AtomicLong();
    private boolean subscribed;

    ItemSource(Streams streams, Scope scope, Replies replies, Flow.Publisher<?> publisher) {
        super(streams, scope, replies);
        this.publisher = publisher;
    }

    @Override
    void demand(int more) {
        demand.addAndGet(more);
        signal();
    }

    @Override
    void step() {
        if (!subscribed) {
            subscribed = true;
            publisher.subscribe(this);
        }
        Flow.Subscription current = subscription.get();
        if (current != null && demand.get() > 0) {
            current.request(demand.getAndSet(0));
        }
    }

    @Override
    void release() {
        Optional.ofNullable(subscription.getAndSet(null)).ifPresent(Flow.Subscription::cancel);
    }

    @Override
    public void onSubscribe(Flow.Subscription given) {
        if (!subscription.compareAndSet(null, given)) {
            given.cancel();
        } else if (isOver()) {
            release();
        } else {
            signal();
        }
    }

    @Override
    public void onNext(Object item) {
        byte[] reply;
        try {
            reply = replies.returned(Objects.requireNonNull(item, "it is null"));
        } catch (RuntimeException unfit) {
            abort("an item cannot travel: " + unfit.getMessage());
            return;
        }
        send(Frame.of(Frame.DATA, id, reply));
    }

    @Override
    public void onError(Throwable fault) {
        subscription.set(null);
        fail(fault);
    }

    @Override
    public void onComplete() {
        subscription.set(null);
        end(Frame.of(Frame.END, id));
    }
}
