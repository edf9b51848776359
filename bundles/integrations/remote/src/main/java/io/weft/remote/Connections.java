package io.weft.remote;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.messenger.Messenger;
import io.weft.messenger.Peer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One connection to each server, made at the first call and again after it has ended. A call is sent once, since the
 * service may have run it, and its timeout includes connecting. Thread-safe.
 */
final class Connections {
    /** A connection, and the asynchronous calls that came before it was up, which its own queue's limits bound. */
    private record Connection(CompletableFuture<Peer> peer, AtomicInteger earlyCalls, AtomicLong earlyBytes) {
        boolean isOver() {
            return peer.isDone()
                    && (peer.isCompletedExceptionally() || !peer.join().isUp());
        }
    }

    record Reply(Peer peer, List<byte[]> parts) {}

    private final Messenger messenger;
    private final Map<Address, Connection> connections = new ConcurrentHashMap<>();

    Connections(Messenger messenger) {
        this.messenger = messenger;
        messenger.onPeerDown((peer, failure) -> forgetEnded());
    }

    private void forgetEnded() {
        connections.values().removeIf(Connection::isOver);
    }

    private Connection to(Address server) {
        Connection known = connections.get(server);
        if (known != null && !known.isOver()) {
            return known;
        }
        forgetEnded();
        return connections.computeIfAbsent(
                server, any -> new Connection(messenger.connect(server), new AtomicInteger(), new AtomicLong()));
    }

    /** @throws WeftException if there is no reply */
    Reply call(Address server, long tag, List<byte[]> call, Duration timeout) throws InterruptedException {
        CompletableFuture<Peer> peer = to(server).peer;
        try {
            if (peer.isDone()) {
                return new Reply(peer.get(), peer.get().call(tag, call, timeout));
            }
            long start = System.nanoTime();
            Peer up = peer.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
            return new Reply(up, up.call(tag, call, left(timeout, start)));
        } catch (ExecutionException failed) {
            throw (WeftException) Outcomes.causeOf(failed);
        } catch (TimeoutException late) {
            throw late(server, timeout);
        }
    }

    CompletableFuture<Reply> request(Address server, long tag, List<byte[]> call, Duration timeout) {
        Connection connection = to(server);
        if (connection.peer.isDone()) {
            return connection.peer.thenCompose(up -> request(up, tag, call, timeout));
        }
        if (connection.earlyCalls.incrementAndGet() > WeftDistribution.OPTIONS.queueMessages()
                || connection.earlyBytes.addAndGet(
                                call.stream().mapToLong(part -> part.length).sum())
                        > WeftDistribution.OPTIONS.queueBytes()) {
            return CompletableFuture.failedFuture(
                    new WeftException(ErrorCode.LIMIT, "the queue to " + server + " is full, while it connects"));
        }
        long start = System.nanoTime();
        // A part may be an argument, which the caller is free to change once this returns.
        List<byte[]> kept = call.stream().map(byte[]::clone).toList();
        return connection
                .peer
                .copy()
                .orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS)
                // Off the JDK's one timer thread, which a caller's stage must not block.
                .exceptionallyComposeAsync(fault -> CompletableFuture.failedFuture(
                        fault instanceof TimeoutException ? late(server, timeout) : fault))
                .thenCompose(up -> request(up, tag, kept, left(timeout, start)));
    }

    private static CompletableFuture<Reply> request(Peer peer, long tag, List<byte[]> call, Duration timeout) {
        return peer.request(tag, call, timeout).thenApply(parts -> new Reply(peer, parts));
    }

    private static Duration left(Duration timeout, long startNanos) {
        return Duration.ofNanos(Math.max(1, timeout.toNanos() - (System.nanoTime() - startNanos)));
    }

    private static WeftException late(Address server, Duration timeout) {
        return new WeftException(
                ErrorCode.TIMED_OUT, "no connection to " + server + " in " + timeout.toMillis() + " ms");
    }
}
