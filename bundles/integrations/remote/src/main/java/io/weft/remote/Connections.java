package io.weft.remote;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.messenger.Messenger;
import io.weft.messenger.Peer;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** One connection to each server, made at the first call and again after it has ended. Thread-safe. */
final class Connections {
    private final Messenger messenger;
    private final Map<Address, CompletableFuture<Peer>> peers = new ConcurrentHashMap<>();

    Connections(Messenger messenger) {
        this.messenger = messenger;
        messenger.onPeerDown((peer, failure) -> peers.values().removeIf(Connections::isOver));
    }

    private static boolean isOver(CompletableFuture<Peer> peer) {
        return peer.isCompletedExceptionally() || (peer.isDone() && !peer.join().isUp());
    }

    /** Sends a call once, since the service may have run it. The timeout includes connecting. */
    CompletableFuture<byte[]> request(Address server, byte[] call, Duration timeout) {
        CompletableFuture<Peer> peer = peers.compute(
                server, (any, known) -> known == null || isOver(known) ? messenger.connect(server) : known);
        if (peer.isDone()) {
            return peer.thenCompose(up -> up.request(RemoteMethod.TAG, call, timeout));
        }
        long start = System.nanoTime();
        var late = new WeftException(
                ErrorCode.TIMED_OUT, "no connection to " + server + " in " + timeout.toMillis() + " ms");
        return peer.thenApply(Optional::of)
                .completeOnTimeout(Optional.empty(), timeout.toMillis(), TimeUnit.MILLISECONDS)
                .thenCompose(up -> {
                    Duration left = Duration.ofNanos(Math.max(1, timeout.toNanos() - (System.nanoTime() - start)));
                    return up.orElseThrow(() -> late).request(RemoteMethod.TAG, call, left);
                });
    }
}
