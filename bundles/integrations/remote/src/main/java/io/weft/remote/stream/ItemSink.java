package io.weft.remote.stream;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a remote publisher's items to one subscriber, on threads of the streams' own. It asks the source for no more than
 * the subscriber has, and for a window of that at a time. Thread-safe.
 */
final class ItemSink extends Sink implements Flow.Subscription {
    static final int MOST_ITEMS = 256;

    private static final Logger LOG = LoggerFactory.getLogger(ItemSink.class);

    private static final int FIRST_WINDOW = 16;

    /** What the application holds, and nothing else does, so that the collector can tell when it is abandoned. */
    final class Publisher implements Flow.Publisher<Object> {
        @Override
        public void subscribe(Flow.Subscriber<? super Object> given) {
            try {
                if (!attach(Objects.requireNonNull(given))) {
                    given.onSubscribe(REFUSED);
                    given.onError(new IllegalStateException(
                            "a remote publisher takes one subscriber: call the method again"));
                }
            } finally {
                Reference.reachabilityFence(this);
            }
        }
    }

    private static final Flow.Subscription REFUSED = new Flow.Subscription() {
        @Override
        public void request(long count) {}

        @Override
        public void cancel() {}
    };

    private final Serial steps;
    private final Deque<byte[]> items = new ArrayDeque<>();
    /** Null before it has come, and once it is to hear no more. */
    private Flow.@Nullable Subscriber<Object> subscriber;

    private boolean attached;
    /** What the subscriber has asked for, and the source has not been asked for. */
    private long demand;
    /** What the source has been asked for, and the subscriber has not got. */
    private int underWay;

    private int window = FIRST_WINDOW;
    private int largest;
    private boolean badRequest;
    private boolean greeted;

    ItemSink(Streams streams, Key key, Replies replies) {
        super(streams, key, replies);
        steps = new Serial(streams.threads, this::step);
    }

    private synchronized boolean attach(Flow.Subscriber<Object> given) {
        if (attached) {
            return false;
        }
        attached = true;
        subscriber = given;
        renew();
        steps.signal();
        return true;
    }

    synchronized void abandon() {
        if (!attached) {
            cancel();
        }
    }

    @Override
    boolean keep(ByteBuffer data) {
        if (items.size() >= underWay) {
            return false;
        }
        largest = Math.max(largest, data.remaining());
        // So that the publisher seldom has to wait for credit.
        window = Math.min(MOST_ITEMS, Frame.SURE / Frame.cost(largest));
        return items.add(Frame.rest(data));
    }

    @Override
    void changed() {
        steps.signal();
    }

    @Override
    public synchronized void request(long count) {
        if (count <= 0) {
            badRequest = true;
        } else {
            demand = demand + count < 0 ? Long.MAX_VALUE : demand + count;
        }
        steps.signal();
    }

    @Override
    public synchronized void cancel() {
        subscriber = null;
        items.clear();
        cancel("the subscription is cancelled");
    }

    private void step() {
        try {
            while (signalOnce()) {}
        } catch (Throwable fault) {
            cancel();
            LOG.warn("a subscriber has thrown, and its subscription is cancelled", fault);
        }
    }

    /** Returns whether there may be more to tell. */
    private boolean signalOnce() {
        Flow.Subscriber<Object> told;
        byte[] reply = null;
        Ending ending;
        synchronized (this) {
            told = subscriber;
            ending = badRequest
                    ? new Ending(() -> new IllegalArgumentException("a request must be positive"))
                    : ending();
            if (told == null) {
                return false;
            } else if (greeted && !badRequest && !items.isEmpty()) {
                reply = items.remove();
                underWay--;
                free(reply.length);
                renew();
            }
            askSource();
        }
        if (!greeted) {
            greeted = true;
            told.onSubscribe(this);
        } else if (reply != null) {
            deliver(told, reply);
        } else if (ending == null) {
            return false;
        } else if (ending.fault() == null) {
            cancel();
            told.onComplete();
        } else {
            cancel();
            told.onError(ending.fault().get());
        }
        return true;
    }

    /** In batches, unless that would leave a part of the demand waiting. */
    private void askSource() {
        int more = (int) Math.min(demand, window - underWay);
        if (more > 0 && (more == demand || underWay <= window / 2) && ending() == null) {
            demand -= more;
            underWay += more;
            grant(Frame.DEMAND, more);
        }
    }

    private void deliver(Flow.Subscriber<Object> told, byte[] reply) {
        Object item;
        try {
            item = Objects.requireNonNull(replies.read(reply), "the peer sent a null item");
        } catch (Throwable unfit) {
            cancel();
            told.onError(unfit);
            return;
        }
        told.onNext(item);
    }
}
