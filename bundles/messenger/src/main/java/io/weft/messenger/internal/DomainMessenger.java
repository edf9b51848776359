package io.weft.messenger.internal;

import io.weft.api.Address;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.FabricRegistry;
import io.weft.api.Failure;
import io.weft.api.Handle;
import io.weft.api.WeftException;
import io.weft.messenger.Connection;
import io.weft.messenger.Messenger;
import io.weft.messenger.MessengerOptions;
import io.weft.messenger.Peer;
import io.weft.messenger.Topic;
import io.weft.messenger.Viewer;
import io.weft.messenger.session.ConnectedPeer;
import io.weft.messenger.session.Handlers;
import io.weft.messenger.session.Linger;
import io.weft.messenger.session.Room;
import io.weft.messenger.session.Shared;
import io.weft.messenger.session.Topics;
import io.weft.messenger.threads.Lane;
import io.weft.messenger.threads.QueueReaders;
import io.weft.messenger.threads.Threads;
import io.weft.messenger.threads.Troubles;
import io.weft.messenger.wire.Blocks;
import io.weft.messenger.wire.Frame;
import io.weft.messenger.wire.Pieces;
import java.time.Duration;
import java.util.List;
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
 * A messenger on a domain of its own, whose queues its {@link QueueReaders} reads. Thread-safe. This one's lock keeps a
 * new redialler and the start of closing apart, and is taken before the {@link Roster}'s.
 */
public final class DomainMessenger implements Messenger, Queues.Owner {
    private static final Logger LOG = LoggerFactory.getLogger(DomainMessenger.class);
    private static final long QUIET_POLL_NANOS = 1_000_000;

    /** Lets listeners hear of the peers that were cut off at the very end of the linger. */
    private static final Duration GRACE = Duration.ofMillis(100);

    private final Domain domain;
    private final Blocks blocks;
    private final Queues queues;
    private final QueueReaders readers;

    private final Handlers handlers = new Handlers();
    private final Thread watcher = new Thread(this::run, "weft-messenger");
    private final Threads threads = new Threads(new Troubles(watcher));
    private final Runnable repair = this::repair;
    private final Runnable release = this::release;
    private final Linger linger;
    private final Shared shared;
    private final Set<Redialler> rediallers = ConcurrentHashMap.newKeySet();
    private final Roster roster;
    private final ExitHook exitHook;

    private DomainMessenger(Domain domain, MessengerOptions options) {
        this.domain = domain;
        blocks = new Blocks(domain, threads);
        var pieces = new Pieces(blocks);
        queues = new Queues(domain, pieces, this);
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
        roster = new Roster(domain, queues, shared);
        exitHook = new ExitHook(roster.sessions());
    }

    public static DomainMessenger open(FabricRegistry registry, MessengerOptions options) {
        var messenger =
                new DomainMessenger(registry.openDomain(options.hints().withType(EndpointType.CONNECTED)), options);
        // As with any server, a program that listens lives until it closes.
        messenger.watcher.setDaemon(false);
        messenger.exitHook.setWanted(true);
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
        return roster.listen(local);
    }

    @Override
    public CompletableFuture<Peer> connect(Address remote) {
        return roster.connect(remote);
    }

    @Override
    public synchronized Connection stayConnected(Address remote) {
        roster.requireOpen();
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
        roster.requireOpen();
        return shared.topics().open(name, whenFull);
    }

    @Override
    public List<Peer> peers() {
        return List.copyOf(roster.sessions());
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
        roster.sessions().forEach(ConnectedPeer::repair);
        roster.ended().forEach(ConnectedPeer::repair);
    }

    @Override
    public boolean isDrained() {
        return roster.isDrained();
    }

    @Override
    public @Nullable ConnectedPeer sessionOn(Endpoint endpoint) {
        return roster.sessionOn(endpoint);
    }

    @Override
    public void dealWith(Event event) {
        roster.dealWith(event);
    }

    private void retire(ConnectedPeer session) {
        roster.retire(session);
    }

    void beginClose() {
        synchronized (this) {
            roster.beginClose();
        }
        shared.topics().close();
        rediallers.forEach(Redialler::close);
        roster.sessions().forEach(ConnectedPeer::close);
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
        roster.endAll(stopped);
        while (roster.isClosingEndpoints()) {
            repairAndPause();
        }
        queues.close();
        blocks.close();
        domain.close();
        exitHook.setWanted(false);
        long graceEnd = System.nanoTime() + GRACE.toNanos();
        while (!roster.ended().stream().allMatch(ConnectedPeer::isQuiet)
                && (linger.nanosLeft(0) > 0 || graceEnd - System.nanoTime() > 0)) {
            repairAndPause();
        }
        threads.stopHandlers();
        for (ConnectedPeer session : roster.ended()) {
            int dropped = session.abandon();
            if (!session.isDownReported()) {
                roster.aside(session::reportDown);
            }
            if (dropped > 0) {
                LOG.warn("Closing dropped {} messages from {}, which waited for their handler", dropped, session);
            }
        }
        roster.forgetEnded();
    }

    private void repairAndPause() {
        threads.troubles.repairBy(repair);
        LockSupport.parkNanos(QUIET_POLL_NANOS);
    }
}
