package io.weft.remote.stream;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.messenger.Messenger;
import io.weft.messenger.Peer;
import java.io.InputStream;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Flow;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** The open streams of one messenger, in both directions. Its handler never blocks. Thread-safe. */
public final class Streams {
    /** Of those that this side sends, and of those that it receives. */
    public static final int MOST_OPEN = 1024;

    /** One is busy for each stream or peer that has work. It is never shut down, so that ends are still told. */
    final Executor threads;

    private final Map<Long, Source> sources = new ConcurrentHashMap<>();
    private final Map<Sink.Key, Sink> sinks = new ConcurrentHashMap<>();
    /** For each peer whose queue is full, the last of the messages that wait for room in turn. */
    private final Map<Peer, CompletableFuture<?>> backlogs = new ConcurrentHashMap<>();

    private final SecureRandom random = new SecureRandom();
    private final Cleaner cleaner = Cleaner.create();

    public Streams(Messenger messenger) {
        threads = new ThreadPoolExecutor(0, Integer.MAX_VALUE, 5, TimeUnit.SECONDS, new SynchronousQueue<>(), task -> {
            var thread = new Thread(task, "weft-remote-stream");
            thread.setDaemon(true);
            return thread;
        });
        messenger.onView(Frame.TAG, this::accept);
        messenger.onPeerDown((peer, failure) -> {
            sources.values().stream().filter(source -> source.belongsTo(peer)).forEach(source -> source.end(null));
            sinks.values().stream()
                    .filter(sink -> sink.key.peer().equals(peer))
                    .forEach(sink -> sink.abort("the peer is down: " + failure.message()));
        });
    }

    /** For a call's arguments, which stay the caller's to close. */
    public Scope arguments(Duration timeout) {
        return new Scope(this, timeout, false);
    }

    /** For a service's results, which are closed at their end. */
    public Scope results(Duration timeout) {
        return new Scope(this, timeout, true);
    }

    /**
     * The stream that a peer has offered under an id.
     *
     * @param timeout how long a read waits
     * @throws IllegalArgumentException if too many streams are open
     */
    public InputStream bytes(Peer peer, long id, Replies replies, Duration timeout) {
        var sink = new ByteSink(this, new Sink.Key(peer, id), replies, timeout);
        return claim(sink, sink.new Reader(), sink::discard);
    }

    public Flow.Publisher<?> items(Peer peer, long id, Replies replies) {
        var sink = new ItemSink(this, new Sink.Key(peer, id), replies);
        return claim(sink, sink.new Publisher(), sink::abandon);
    }

    private <T> T claim(Sink sink, T handle, Runnable whenAbandoned) {
        Peer peer = sink.key.peer();
        if (sinks.size() >= MOST_OPEN) {
            post(peer, Frame.of(Frame.CANCEL, sink.key.id()));
            throw tooMany();
        } else if (sinks.putIfAbsent(sink.key, sink) != null) {
            throw new IllegalArgumentException("the peer sent one stream twice");
        }
        cleaner.register(handle, whenAbandoned);
        post(peer, Frame.of(Frame.CLAIM, sink.key.id()));
        if (!peer.isUp()) {
            sink.abort("the peer is down");
        }
        return handle;
    }

    private static IllegalArgumentException tooMany() {
        return new IllegalArgumentException(
                MOST_OPEN + " streams are open already; close or cancel those that are done");
    }

    long newId() {
        return random.nextLong();
    }

    void add(Source source) {
        if (sources.size() >= MOST_OPEN) {
            source.end(null);
            throw tooMany();
        }
        sources.put(source.id, source);
        // The message with its id may be dropped, as when the call times out.
        var unused = source.claimed
                .copy()
                .orTimeout(source.scope.timeout.toNanos(), TimeUnit.NANOSECONDS)
                .whenComplete((peer, late) -> {
                    if (peer == null || !peer.isUp()) {
                        source.abort("the stream was not taken in time");
                    }
                });
    }

    void forget(Source source) {
        sources.remove(source.id);
    }

    void forget(Sink sink) {
        sinks.remove(sink.key);
    }

    private void accept(Peer peer, ByteBuffer frame) {
        byte kind = frame.get();
        long id = frame.getLong();
        if (kind >= Frame.DATA) {
            Sink sink = sinks.get(new Sink.Key(peer, id));
            if (sink != null) {
                sink.accept(kind, frame);
            }
            return;
        }
        Source source = sources.get(id);
        if (source != null && (source.claimed.complete(peer) || source.belongsTo(peer))) {
            if (kind == Frame.CREDIT) {
                source.grant(Math.max(0, frame.getInt()));
            } else if (kind == Frame.DEMAND) {
                source.demand(Math.max(0, frame.getInt()));
            } else if (kind == Frame.CANCEL) {
                source.end(null);
            }
        } else if (kind == Frame.CLAIM) {
            post(peer, Frame.abort(id, "the stream has ended before it was taken"));
        }
    }

    /** Sends without blocking, though then perhaps after a later message. */
    void post(Peer peer, ByteBuffer frame) {
        try {
            if (!peer.offer(Frame.TAG, frame)) {
                CompletableFuture<?> sent = backlogs.compute(
                        peer,
                        (any, last) -> Objects.requireNonNullElseGet(
                                        last, () -> CompletableFuture.completedFuture(true))
                                .whenCompleteAsync((earlier, fault) -> put(peer, frame, () -> false), threads));
                var unused = sent.whenComplete((done, fault) -> backlogs.remove(peer, sent));
            }
        } catch (WeftException down) {
            // Its streams end when that is told.
        }
    }

    /** Waits for room; returns false if the peer is down or the sender gives up. */
    boolean put(Peer peer, ByteBuffer frame, BooleanSupplier givesUp) {
        boolean interrupted = false;
        try {
            while (!givesUp.getAsBoolean()) {
                try {
                    peer.put(Frame.TAG, frame);
                    return true;
                } catch (InterruptedException publishers) {
                    // The thread may be a publisher's, whose item must not be lost for that.
                    interrupted = true;
                } catch (WeftException fault) {
                    if (fault.code() != ErrorCode.LIMIT) {
                        break;
                    }
                }
            }
            return false;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    void abort(Scope scope, String why) {
        sources.values().stream().filter(source -> source.scope == scope).forEach(source -> source.abort(why));
    }

    /** Ends every stream. */
    public void close(String why) {
        sources.values().forEach(source -> source.abort(why));
        sinks.values().forEach(sink -> sink.cancel(why));
    }
}
