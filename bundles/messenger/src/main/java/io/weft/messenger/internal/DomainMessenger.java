package io.weft.messenger.internal;

import io.weft.api.Address;
import io.weft.api.ConnectionRequest;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.FabricRegistry;
import io.weft.api.Failure;
import io.weft.api.Handle;
import io.weft.api.PassiveEndpoint;
import io.weft.api.WeftException;
import io.weft.messenger.Connection;
import io.weft.messenger.Messenger;
import io.weft.messenger.MessengerOptions;
import io.weft.messenger.Peer;
import io.weft.messenger.Topic;
import io.weft.messenger.Viewer;
import io.weft.messenger.session.ConnectedPeer;
import io.weft.messenger.session.Exit;
import io.weft.messenger.session.Handlers;
import io.weft.messenger.session.Linger;
import io.weft.messenger.session.Room;
import io.weft.messenger.session.Shared;
import io.weft.messenger.session.Topics;
import io.weft.messenger.threads.Lane;
import io.weft.messenger.threads.QueueReaders;
import io.weft.messenger.threads.Task;
import io.weft.messenger.threads.Threads;
import io.weft.messenger.threads.Troubles;
import io.weft.messenger.wire.Blocks;
import io.weft.messenger.wire.Frame;
import io.weft.messenger.wire.Pieces;
import io.weft.messenger.wire.Terms;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A messenger on a domain of its own, whose queues its {@link QueueReaders} reads. Thread-safe. A session's lock is taken
 * before this one's.
 */
public final class DomainMessenger implements Messenger, Queues.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(DomainMessenger.class);
    private static final long QUIET_POLL_NANOS = 1_000_000;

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
    private final Blocks blocks;
    private final Queues queues;
    private final QueueReaders readers;

    private final Handlers handlers = new Handlers();
    private final Thread watcher = new Thread(this::run, "weft-messenger");
    private final Thread exitHook =
            new Thread(Threads.topGroup(), this::deliverBeforeExit, "weft-messenger-exit", 0, false);
    private final Threads threads = new Threads(new Troubles(watcher));
    private final Runnable repair = this::repair;
    private final Runnable release = this::release;
    private final Linger linger;
    private final Shared shared;
    private final Set<Redialler> rediallers = ConcurrentHashMap.newKeySet();
    private final Map<Endpoint, ConnectedPeer> sessions = new ConcurrentHashMap<>();
    private final IdentityHashMap<Endpoint, Attempt> attempts = new IdentityHashMap<>();
    private final List<PassiveEndpoint> listeners = new ArrayList<>();
    /** Sessions that have ended. Each counts as a peer until its handlers return, which bounds the threads. */
    private final List<ConnectedPeer> retiring = new ArrayList<>();

    private int endpointsClosing;

    private volatile boolean closing;

    private DomainMessenger(Domain domain, MessengerOptions options) {
        this.domain = domain;
        this.options = options;
        blocks = new Blocks(domain, threads);
        var pieces = new Pieces(blocks);
        queues = new Queues(domain, pieces, this);
        terms = new Terms(
                options.messageSize(), options.queueMessages(), options.queueBytes(), queues.messages.longestMessage());
        readers = new QueueReaders(queues, queues.waitSet, threads);
        linger = new Linger(options);
        var topics = new Topics(options, pieces);
        shared = new Shared(
                options,
                handlers,
                topics,
                threads,
                readers,
                pieces,
                queues.batches,
                Room.OF_HEAP,
                linger,
                this::retire);
    }

    public static DomainMessenger open(FabricRegistry registry, MessengerOptions options) {
        var messenger =
                new DomainMessenger(registry.openDomain(options.hints().withType(EndpointType.CONNECTED)), options);
        // As with any server, a program that listens lives until it closes.
        messenger.watcher.setDaemon(false);
        messenger.hookExit(true);
        try {
            messenger.watcher.start();
        } catch (OutOfMemoryError noThread) {
            messenger.releaseWhenMemoryAllows();
            throw noThread;
        }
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
    public void onView(long tag, Viewer viewer) {
        handlers.view(tag, viewer);
    }

    @Override
    public void onRequest(long tag, Responder<byte[]> responder) {
        handlers.respondTo(tag, responder, null);
    }

    @Override
    public void onRequestAsync(long tag, Responder<CompletionStage<byte[]>> responder) {
        handlers.respondTo(tag, responder, null);
    }

    @Override
    public void onConcurrentRequest(
            long tag, int mostRunning, int mostWaiting, Responder<CompletionStage<byte[]>> responder) {
        handlers.respondTo(tag, responder, lane(mostRunning, mostWaiting));
    }

    @Override
    public void onMultipartRequest(long tag, int mostRunning, int mostWaiting, MultipartResponder responder) {
        handlers.respondInParts(tag, responder, lane(mostRunning, mostWaiting));
    }

    private Lane lane(int mostRunning, int mostWaiting) {
        if (mostRunning < 1 || mostWaiting < 0) {
            throw new IllegalArgumentException("mostRunning must be positive, and mostWaiting not negative");
        }
        return new Lane(threads, mostRunning, mostWaiting);
    }

    @Override
    public void removeHandler(long tag) {
        handlers.remove(tag);
    }

    @Override
    public Handle onPeerUp(Consumer<Peer> listener) {
        return handlers.upListeners.add(listener);
    }

    @Override
    public Handle onPeerDown(BiConsumer<Peer, Failure> listener) {
        return handlers.downListeners.add(listener);
    }

    @Override
    public Address listen(Address local) {
        Address numeric = lookUp(local);
        synchronized (this) {
            requireOpen();
            PassiveEndpoint listener = domain.listen(queues.bindings.withLocal(numeric));
            listeners.add(listener);
            return listener.address();
        }
    }

    @Override
    public CompletableFuture<Peer> connect(Address remote) {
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

    @Override
    public synchronized Connection stayConnected(Address remote) {
        requireOpen();
        if (!remote.scheme().equals(domain.info().scheme())) {
            throw new WeftException(
                    ErrorCode.INVALID,
                    "this messenger takes addresses that start with "
                            + domain.info().scheme() + "://, not " + remote);
        }
        var redialler = new Redialler(this, threads, remote, rediallers::remove);
        rediallers.add(redialler);
        redialler.start();
        return redialler;
    }

    @Override
    public Topic openTopic(String name, Topic.WhenFull whenFull) {
        requireOpen();
        return shared.topics().open(name, whenFull);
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
        retiring.removeIf(ConnectedPeer::isQuiet);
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
            readers.watch(repair);
        } catch (InterruptedException stop) {
            LOG.error("The messenger stops, since its thread was interrupted");
        } finally {
            releaseWhenMemoryAllows();
        }
    }

    private void repair() {
        threads.repair();
        sessions.values().forEach(ConnectedPeer::repair);
        ended().forEach(ConnectedPeer::repair);
    }

    private synchronized List<ConnectedPeer> ended() {
        return List.copyOf(retiring);
    }

    @Override
    public boolean isDrained() {
        return closing && sessions.isEmpty();
    }

    @Override
    public @Nullable ConnectedPeer sessionOn(Endpoint endpoint) {
        return sessions.get(endpoint);
    }

    /** The end of a connection that was up needs no event: the view queue tells of it. */
    @Override
    public void dealWith(Event event) {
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
    private synchronized void retire(ConnectedPeer session) {
        closeAside(session.endpoint);
        retiring.add(session);
        sessions.remove(session.endpoint);
        readers.wakeUp();
    }

    private void aside(Runnable task) {
        threads.aside.submit(Task.of(threads.aside, task));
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

    private void hookExit(boolean wanted) {
        try {
            if (wanted) {
                Runtime.getRuntime().addShutdownHook(exitHook);
            } else {
                Runtime.getRuntime().removeShutdownHook(exitHook);
            }
        } catch (IllegalStateException exiting) {
            LOG.debug("The JVM is exiting already", exiting);
        }
    }

    /** For all peers side by side. */
    private void deliverBeforeExit() {
        List<Exit> owed =
                sessions.values().stream().map(ConnectedPeer::beginExit).toList();
        while (!owed.isEmpty()) {
            LockSupport.parkNanos(QUIET_POLL_NANOS);
            owed = owed.stream().filter(exit -> !exit.isOver()).toList();
        }
    }

    void beginClose() {
        synchronized (this) {
            if (!closing) {
                linger.begin();
                closing = true;
            }
            listeners.forEach(PassiveEndpoint::close);
            readers.wakeUp();
        }
        shared.topics().close();
        rediallers.forEach(Redialler::close);
        sessions.values().forEach(ConnectedPeer::close);
    }

    boolean hasEnded() {
        return !watcher.isAlive();
    }

    @Override
    public void close() {
        if (!hasEnded()) {
            beginClose();
        }
        if (!threads.includeCurrent()) {
            try {
                watcher.join();
            } catch (InterruptedException impatient) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void releaseWhenMemoryAllows() {
        try {
            Troubles.insist(release);
        } finally {
            threads.shutdown();
        }
    }

    /** If it runs out of memory, it can be called again. */
    private void release() {
        beginClose();
        var stopped = new Failure(ErrorCode.CANCELED, "the messenger has stopped");
        sessions.values().forEach(session -> session.end(stopped));
        synchronized (this) {
            List.copyOf(attempts.keySet()).forEach(endpoint -> abandon(endpoint, stopped));
        }
        while (isClosingEndpoints()) {
            repairAndPause();
        }
        queues.close();
        blocks.close();
        domain.close();
        hookExit(false);
        long graceEnd = System.nanoTime() + GRACE.toNanos();
        while (!ended().stream().allMatch(ConnectedPeer::isQuiet)
                && (linger.nanosLeft(0) > 0 || graceEnd - System.nanoTime() > 0)) {
            repairAndPause();
        }
        threads.stopHandlers();
        for (ConnectedPeer session : ended()) {
            int dropped = session.abandon();
            if (!session.isDownReported()) {
                aside(session::reportDown);
            }
            if (dropped > 0) {
                LOG.warn("Closing dropped {} messages from {}, which waited for their handler", dropped, session);
            }
        }
        synchronized (this) {
            retiring.clear();
        }
    }

    private synchronized boolean isClosingEndpoints() {
        return endpointsClosing > 0 || !sessions.isEmpty();
    }

    private void repairAndPause() {
        threads.troubles.repairBy(repair);
        LockSupport.parkNanos(QUIET_POLL_NANOS);
    }
}
