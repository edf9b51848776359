package io.weft.messenger.internal;

import io.weft.api.Address;
import io.weft.api.ConnectionRequest;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.Failure;
import io.weft.api.PassiveEndpoint;
import io.weft.api.WeftException;
import io.weft.messenger.MessengerOptions;
import io.weft.messenger.Peer;
import io.weft.messenger.session.ConnectedPeer;
import io.weft.messenger.session.Shared;
import io.weft.messenger.threads.Task;
import io.weft.messenger.threads.Troubles;
import io.weft.messenger.wire.Frame;
import io.weft.messenger.wire.Terms;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A messenger's listeners and connections, from the attempt until the endpoint is closed. Thread-safe. A session's lock
 * is taken before this one's.
 */
final class Roster {
    private static final Logger LOG = LoggerFactory.getLogger(Roster.class);
    private static final String CANNOT_CONNECT = "cannot connect to ";

    /** A connection that is not up yet: one that we began, with a future, or accepted, with the terms. */
    private record Attempt(
            Address address,
            @Nullable CompletableFuture<Peer> future,
            @Nullable Terms terms) {}

    private final Domain domain;
    private final Queues queues;
    private final Shared shared;
    private final MessengerOptions options;
    private final Terms terms;
    private final Map<Endpoint, ConnectedPeer> sessions = new ConcurrentHashMap<>();
    private final Collection<ConnectedPeer> up = Collections.unmodifiableCollection(sessions.values());
    private final IdentityHashMap<Endpoint, Attempt> attempts = new IdentityHashMap<>();
    private final List<PassiveEndpoint> listeners = new ArrayList<>();
    /** Sessions that have ended. Each counts as a peer until its handlers return, which bounds the threads. */
    private final List<ConnectedPeer> retiring = new ArrayList<>();

    private int endpointsClosing;

    private volatile boolean closing;

    Roster(Domain domain, Queues queues, Shared shared) {
        this.domain = domain;
        this.queues = queues;
        this.shared = shared;
        options = shared.options();
        terms = new Terms(
                options.messageSize(), options.queueMessages(), options.queueBytes(), queues.messages.longestMessage());
    }

    Address listen(Address local) {
        Address numeric = lookUp(local);
        synchronized (this) {
            requireOpen();
            PassiveEndpoint listener = domain.listen(queues.bindings.withLocal(numeric));
            listeners.add(listener);
            return listener.address();
        }
    }

    CompletableFuture<Peer> connect(Address remote) {
        CompletableFuture<Peer> future = new CompletableFuture<>();
        try {
            // The domain needs the name itself, and then finds its addresses in the JDK's cache.
            var unused = lookUp(remote);
            synchronized (this) {
                requireRoomForPeer();
                var attempt = new Attempt(remote, future, null);
                attempts.put(domain.connect(remote, terms.encode(), queues.bindings), attempt);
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

    void requireOpen() {
        if (closing) {
            throw new WeftException(ErrorCode.CLOSED, "the messenger is closed");
        }
    }

    private void requireRoomForPeer() {
        requireOpen();
        retiring.removeIf(ConnectedPeer::isQuiet);
        if (sessions.size() + attempts.size() + retiring.size() >= options.peers()) {
            throw new WeftException(ErrorCode.LIMIT, "the messenger is at its limit of " + options.peers() + " peers");
        }
    }

    /** A live view of those that are up. */
    Collection<ConnectedPeer> sessions() {
        return up;
    }

    @Nullable
    ConnectedPeer sessionOn(Endpoint endpoint) {
        return sessions.get(endpoint);
    }

    synchronized List<ConnectedPeer> ended() {
        return List.copyOf(retiring);
    }

    /** The end of a connection that was up needs no event: the view queue tells of it. */
    void dealWith(Event event) {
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
    }

    private synchronized void accept(ConnectionRequest request) {
        try {
            requireRoomForPeer();
            Terms agreed = terms.agree(request.data());
            var attempt = new Attempt(request.peer(), null, agreed);
            attempts.put(request.accept(terms.encode(), queues.bindings), attempt);
        } catch (WeftException refused) {
            try {
                request.reject(refused.failure().message().getBytes(StandardCharsets.UTF_8));
            } catch (WeftException | IllegalArgumentException gone) {
                LOG.debug("A connection request ended before its answer", gone);
            }
        }
    }

    private void connected(Endpoint endpoint, byte[] data) {
        ConnectedPeer session;
        Attempt attempt;
        synchronized (this) {
            attempt = attempts.get(endpoint);
            if (attempt == null) {
                closeIfOrphaned(endpoint);
                return;
            }
            try {
                requireOpen();
                Terms agreed = attempt.terms != null ? attempt.terms : terms.agree(data);
                session = new ConnectedPeer(
                        endpoint, endpoint.info().limits().injectSize(), attempt.address, agreed, shared);
            } catch (WeftException refused) {
                abandon(endpoint, refused.failure());
                return;
            }
        }
        // Published under its own lock, so that nobody can close it before it has started.
        synchronized (session) {
            boolean late;
            synchronized (this) {
                publish(session);
                attempts.remove(endpoint);
                late = closing;
            }
            session.start(attempt.future);
            if (late) {
                session.close();
            }
        }
    }

    /** The heap may have given out between an endpoint's opening and its record, and its peer would wait for ever. */
    private void closeIfOrphaned(Endpoint endpoint) {
        if (!sessions.containsKey(endpoint)) {
            closeAside(endpoint);
        }
    }

    /** A map may run out of memory after it has taken the entry. */
    private void publish(ConnectedPeer session) {
        try {
            sessions.put(session.endpoint, session);
        } catch (OutOfMemoryError full) {
            sessions.remove(session.endpoint);
            throw full;
        }
    }

    private synchronized void abandon(Endpoint endpoint, Failure failure) {
        Attempt attempt = attempts.get(endpoint);
        if (attempt == null) {
            return;
        }
        CompletableFuture<Peer> future = attempt.future;
        if (future != null) {
            // A provider may have said as much, but of the numeric address.
            String cause = failure.message().replaceFirst("^(" + CANNOT_CONNECT + "\\S+: )+", "");
            var refusal = new WeftException(failure.code(), CANNOT_CONNECT + attempt.address + ": " + cause);
            aside(() -> future.completeExceptionally(refusal));
        }
        closeAside(endpoint);
        attempts.remove(endpoint);
    }

    /** If it runs out of memory, it can be called again. */
    synchronized void retire(ConnectedPeer session) {
        closeAside(session.endpoint);
        retiring.add(session);
        sessions.remove(session.endpoint);
        shared.readers().wakeUp();
    }

    void aside(Runnable task) {
        shared.threads().aside.submit(Task.of(shared.threads().aside, task));
    }

    /** Closing waits for a slow peer, which must not hold up the others. */
    private void closeAside(Endpoint endpoint) {
        Runnable close = endpoint::close;
        aside(() -> {
            try {
                Troubles.insist(close);
            } catch (WeftException undelivered) {
                // Whoever waits for what was lost, on either side, has a future that fails.
                LOG.debug("A peer did not get all that was sent to it", undelivered);
            } finally {
                synchronized (this) {
                    endpointsClosing--;
                }
            }
        });
        endpointsClosing++;
    }

    /** Takes no more peers, and starts the linger. */
    synchronized void beginClose() {
        if (!closing) {
            shared.linger().begin();
            closing = true;
        }
        listeners.forEach(PassiveEndpoint::close);
        shared.readers().wakeUp();
    }

    boolean isDrained() {
        return closing && sessions.isEmpty();
    }

    void endAll(Failure failure) {
        sessions.values().forEach(session -> session.end(failure));
        synchronized (this) {
            List.copyOf(attempts.keySet()).forEach(endpoint -> abandon(endpoint, failure));
        }
    }

    synchronized boolean isClosingEndpoints() {
        return endpointsClosing > 0 || !sessions.isEmpty();
    }

    synchronized void forgetEnded() {
        retiring.clear();
    }
}
