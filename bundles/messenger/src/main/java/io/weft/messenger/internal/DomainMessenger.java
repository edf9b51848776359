package io.weft.messenger.internal;

import io.weft.api.Address;
import io.weft.api.CompletionError;
import io.weft.api.CompletionFlags;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.ConnectionRequest;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.EventQueue;
import io.weft.api.FabricRegistry;
import io.weft.api.Failure;
import io.weft.api.Handle;
import io.weft.api.PassiveEndpoint;
import io.weft.api.WaitSet;
import io.weft.api.WeftException;
import io.weft.messenger.Messenger;
import io.weft.messenger.MessengerOptions;
import io.weft.messenger.Peer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A messenger on a domain of its own, whose queues its {@link Poller} reads. Thread-safe. A session's lock is taken
 * before this one's.
 */
public final class DomainMessenger implements Messenger, Poller.Queues {
    private static final Logger LOG = LoggerFactory.getLogger(DomainMessenger.class);
    private static final int BATCH = 64;
    private static final String CANNOT_CONNECT = "cannot connect to ";
    /** Lets listeners hear of the peers that were cut off at the very end of the linger. */
    private static final Duration GRACE = Duration.ofMillis(100);

    /** A connection that is not up yet: one that we began, with a future, or accepted, with the terms. */
    private record Attempt(
            Address address,
            @Nullable CompletableFuture<Peer> future,
            @Nullable Terms terms) {}

    private final MessengerOptions options;
    private final Terms terms;
    private final Domain domain;
    private final CompletionQueue completions;
    private final EventQueue events;
    private final Completions batch;
    private final WaitSet waitSet;
    private final Poller poller;
    private final EndpointOptions bindings;
    private final Handlers handlers = new Handlers();
    private final Threads threads = new Threads();
    private final Session.Shared shared;
    private final Thread watcher = new Thread(this::run, "weft-messenger");
    private final Map<Long, Session> sessions = new ConcurrentHashMap<>();
    private final IdentityHashMap<Endpoint, Attempt> attempts = new IdentityHashMap<>();
    private final List<PassiveEndpoint> listeners = new ArrayList<>();
    /** Sessions that have ended. Each counts as a peer until its handlers return, which bounds the threads. */
    private final List<Session> retiring = new ArrayList<>();

    private int endpointsClosing;
    private long lastSessionId;
    private volatile boolean closing;
    private long lingerEndNanos;

    private DomainMessenger(Domain domain, MessengerOptions options) {
        this.domain = domain;
        this.options = options;
        terms = Terms.of(options);
        completions = domain.openCompletionQueue();
        events = domain.openEventQueue();
        waitSet = domain.fabric().openWaitSet();
        waitSet.add(completions);
        waitSet.add(events);
        bindings = EndpointOptions.defaults().withCompletions(completions).withEvents(events);
        batch = completions.newBatch(BATCH);
        poller = new Poller(this, waitSet, threads);
        shared = new Session.Shared(options, handlers, threads, poller, this::retire);
    }

    public static DomainMessenger open(FabricRegistry registry, MessengerOptions options) {
        var messenger =
                new DomainMessenger(registry.openDomain(options.hints().withType(EndpointType.CONNECTED)), options);
        // As with any server, a program that listens lives until it closes.
        messenger.watcher.setDaemon(false);
        messenger.watcher.start();
        return messenger;
    }

    @Override
    public void onMessage(long tag, Handler handler) {
        onRequest(tag, message -> {
            handler.handle(message);
            return Frame.EMPTY;
        });
    }

    @Override
    public void onRequest(long tag, Responder<byte[]> responder) {
        onRequestAsync(tag, request -> CompletableFuture.completedFuture(responder.respond(request)));
    }

    @Override
    public void onRequestAsync(long tag, Responder<CompletionStage<byte[]>> responder) {
        handlers.byTag.put(tag, new Handlers.Handler(responder, null));
    }

    @Override
    public void onConcurrentRequest(
            long tag, int mostRunning, int mostWaiting, Responder<CompletionStage<byte[]>> responder) {
        if (mostRunning < 1 || mostWaiting < 0) {
            throw new IllegalArgumentException("mostRunning must be positive, and mostWaiting not negative");
        }
        handlers.byTag.put(tag, new Handlers.Handler(responder, new Lane(threads, mostRunning, mostWaiting)));
    }

    @Override
    public void removeHandler(long tag) {
        handlers.byTag.remove(tag);
    }

    @Override
    public void onPeerUp(Consumer<Peer> listener) {
        handlers.upListeners.add(listener);
    }

    @Override
    public void onPeerDown(BiConsumer<Peer, Failure> listener) {
        handlers.downListeners.add(listener);
    }

    @Override
    public Address listen(Address local) {
        Address numeric = lookUp(local);
        synchronized (this) {
            requireOpen();
            PassiveEndpoint listener = domain.listen(bindings.withLocal(numeric));
            listeners.add(listener);
            return listener.address();
        }
    }

    @Override
    public CompletableFuture<Peer> connect(Address remote) {
        CompletableFuture<Peer> future = new CompletableFuture<>();
        try {
            Address numeric = lookUp(remote);
            synchronized (this) {
                requireRoomForPeer();
                attempts.put(domain.connect(numeric, terms.encode(), bindings), new Attempt(remote, future, null));
            }
        } catch (WeftException refused) {
            future.completeExceptionally(refused);
        }
        return future;
    }

    /** Done here, so that the domain does not block on it while we hold the lock. */
    private static Address lookUp(Address address) {
        return address.port() == Address.NO_PORT ? address : Address.of(address.scheme(), address.toSocketAddress());
    }

    private void requireOpen() {
        if (closing) {
            throw new WeftException(ErrorCode.CLOSED, "the messenger is closed");
        }
    }

    private void requireRoomForPeer() {
        requireOpen();
        retiring.removeIf(Session::isQuiet);
        if (sessions.size() + attempts.size() + retiring.size() >= options.peers()) {
            throw new WeftException(ErrorCode.LIMIT, "the messenger is at its limit of " + options.peers() + " peers");
        }
    }

    @Override
    public List<Peer> peers() {
        return List.copyOf(sessions.values());
    }

    private void run() {
        try {
            poller.watch();
        } catch (InterruptedException | RuntimeException fault) {
            LOG.error("The messenger stops, since it cannot make progress", fault);
        } finally {
            release();
        }
    }

    @Override
    public boolean isDrained() {
        return closing && sessions.isEmpty();
    }

    @Override
    public int pollCompletions() {
        int count = completions.poll(batch);
        if (count == CompletionQueue.ERROR_AVAILABLE) {
            CompletionError error = Objects.requireNonNull(completions.readError());
            Session session = sessions.get(error.context());
            if (session != null && (error.flags() & CompletionFlags.SEND) != 0) {
                session.sendFailed(error.failure());
            } else if (session != null) {
                session.end(error.failure());
            }
            return 1;
        }
        for (int i = 0; i < count; i++) {
            Session session = sessions.get(batch.context(i));
            if (session != null && (batch.flags(i) & CompletionFlags.SEND) != 0) {
                session.sent();
            } else if (session != null) {
                session.received(batch.length(i));
            }
        }
        return count;
    }

    /** The end of a connection that was up needs no event: its receive fails. */
    @Override
    public int pollEvents() {
        Event event = events.poll();
        if (event instanceof Event.ConnectionRequested requested) {
            accept(requested.request());
        } else if (event instanceof Event.Connected connected) {
            connected(connected.endpoint(), connected.data());
        } else if (event instanceof Event.ConnectionFailed failed) {
            Failure failure = failed.failure();
            String reason = failed.data().length == 0 ? "" : ": " + Frame.text(failed.data());
            abandon(failed.endpoint(), new Failure(failure.code(), failure.message() + reason));
        } else if (event instanceof Event.Ended ended && ended.endpoint() instanceof Endpoint endpoint) {
            abandon(endpoint, ended.failure());
        } else if (event instanceof Event.Ended ended) {
            LOG.warn("The messenger no longer listens: {}", ended.failure());
        }
        return event == null ? 0 : 1;
    }

    private synchronized void accept(ConnectionRequest request) {
        try {
            requireRoomForPeer();
            Terms agreed = terms.agree(request.data());
            attempts.put(request.accept(terms.encode(), bindings), new Attempt(request.peer(), null, agreed));
        } catch (WeftException refused) {
            try {
                request.reject(refused.failure().message().getBytes(StandardCharsets.UTF_8));
            } catch (WeftException | IllegalArgumentException gone) {
                LOG.debug("A connection request ended before its answer", gone);
            }
        }
    }

    private void connected(Endpoint endpoint, byte[] data) {
        Session session;
        Attempt attempt;
        synchronized (this) {
            attempt = attempts.get(endpoint);
            if (attempt == null) {
                return;
            }
            try {
                requireOpen();
                Terms agreed = attempt.terms != null ? attempt.terms : terms.agree(data);
                session = new Session(++lastSessionId, endpoint, attempt.address, agreed, shared);
            } catch (WeftException refused) {
                abandon(endpoint, refused.failure());
                return;
            }
        }
        // Published under its own lock, so that nobody can close it before it has started.
        synchronized (session) {
            boolean late;
            synchronized (this) {
                attempts.remove(endpoint);
                sessions.put(session.id, session);
                late = closing;
            }
            session.start(attempt.future);
            if (late) {
                session.close();
            }
        }
    }

    private synchronized void abandon(Endpoint endpoint, Failure failure) {
        Attempt attempt = attempts.remove(endpoint);
        if (attempt == null) {
            return;
        }
        closeAside(endpoint);
        CompletableFuture<Peer> future = attempt.future;
        if (future != null) {
            // A provider may have said as much, but of the numeric address.
            String cause = failure.message().replaceFirst("^(" + CANNOT_CONNECT + "\\S+: )+", "");
            String message = CANNOT_CONNECT + attempt.address + ": " + cause;
            threads.aside(() -> future.completeExceptionally(new WeftException(failure.code(), message)));
        }
    }

    private synchronized void retire(Session session) {
        sessions.remove(session.id);
        retiring.add(session);
        closeAside(session.endpoint);
        poller.wakeUp();
    }

    /** Closing lingers for a slow peer, which must not hold up the others. */
    private void closeAside(Endpoint endpoint) {
        endpointsClosing++;
        threads.aside(() -> {
            try {
                endpoint.close();
            } finally {
                synchronized (this) {
                    endpointsClosing--;
                    notifyAll();
                }
            }
        });
    }

    void beginClose() {
        synchronized (this) {
            if (closing) {
                return;
            }
            closing = true;
            lingerEndNanos = System.nanoTime() + TimeUnit.NANOSECONDS.convert(options.linger());
            listeners.forEach(PassiveEndpoint::close);
            poller.wakeUp();
        }
        sessions.values().forEach(Session::close);
    }

    boolean hasEnded() {
        return !watcher.isAlive();
    }

    @Override
    public void close() {
        beginClose();
        if (!threads.includeCurrent()) {
            try {
                watcher.join();
            } catch (InterruptedException impatient) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void release() {
        beginClose();
        var stopped = new Failure(ErrorCode.CANCELED, "the messenger has stopped");
        sessions.values().forEach(session -> session.end(stopped));
        try {
            List<Session> ended;
            long deadline;
            synchronized (this) {
                List.copyOf(attempts.keySet()).forEach(endpoint -> abandon(endpoint, stopped));
                while (endpointsClosing > 0) {
                    wait();
                }
                ended = List.copyOf(retiring);
                retiring.clear();
                long now = System.nanoTime();
                deadline = now + Math.max(lingerEndNanos - now, GRACE.toNanos());
            }
            List.of(waitSet, completions, events, domain).forEach(Handle::close);
            threads.stopHandlers(deadline);
            for (Session session : ended) {
                if (!session.isDownReported()) {
                    threads.aside(session::reportDown);
                }
                session.awaitStages(deadline);
            }
        } catch (InterruptedException impatient) {
            Thread.currentThread().interrupt();
        } finally {
            threads.shutdown();
        }
    }
}
