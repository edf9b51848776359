package io.weft.remote;

import io.weft.api.remote.ServiceStatus;
import io.weft.messenger.Messenger;
import io.weft.messenger.Peer;
import io.weft.remote.stream.Scope;
import io.weft.remote.stream.Streams;
import java.lang.reflect.InvocationTargetException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.aries.rsa.spi.Endpoint;
import org.jspecify.annotations.Nullable;
import org.osgi.service.remoteserviceadmin.EndpointDescription;

/**
 * Runs peers' calls on one service. Each method is a handler of its own, so a slow one takes no thread from the others.
 * Thread-safe.
 */
final class Export implements Endpoint {
    static final int MOST_RUNNING = 256;
    /** With those that run, well under a peer's queue, which one method therefore cannot fill. */
    static final int MOST_WAITING = 2048;

    private final Messenger messenger;
    private final Object service;
    private final Streams streams;
    private final Scope results;
    private final Tally tally = new Tally();
    private final Runnable onClose;
    private final List<RemoteMethod> methods;
    private volatile Offer offer;
    private volatile EndpointDescription description;

    Export(
            Messenger messenger,
            Streams streams,
            Object service,
            List<RemoteMethod> methods,
            EndpointDescription description,
            Runnable onClose) {
        this.messenger = messenger;
        this.streams = streams;
        this.service = service;
        this.methods = methods;
        this.description = description;
        this.onClose = onClose;
        offer = Offer.read(description.getProperties());
        results = streams.results(offer.timeout());
    }

    Export open() {
        for (RemoteMethod method : methods) {
            messenger.onMultipartRequest(
                    offer.tag(method), MOST_RUNNING, MOST_WAITING, (peer, parts) -> call(method, peer, parts));
        }
        return this;
    }

    private CompletionStage<List<byte[]>> call(RemoteMethod method, Peer peer, List<byte[]> parts) {
        long start = System.nanoTime();
        Duration timeout = offer.timeout();
        Thread thread = Thread.currentThread();
        ClassLoader before = thread.getContextClassLoader();
        thread.setContextClassLoader(service.getClass().getClassLoader());
        try {
            return method.serve(
                            parts,
                            new Part.From(streams, peer, timeout),
                            results,
                            arguments -> invoke(method, arguments, timeout))
                    .whenComplete((reply, fault) -> tally.add(start, fault == null && Outcomes.isReturned(reply)));
        } finally {
            thread.setContextClassLoader(before);
        }
    }

    private CompletionStage<? extends @Nullable Object> invoke(
            RemoteMethod method, @Nullable Object[] arguments, Duration timeout) {
        try {
            return method.style.outcome(method.method.invoke(service, arguments), timeout);
        } catch (InvocationTargetException | ExecutionException thrown) {
            return CompletableFuture.failedFuture(Outcomes.causeOf(thrown));
        } catch (TimeoutException late) {
            // The caller has timed out too, or is about to, and must not take this for the service's exception.
            return new CompletableFuture<>();
        } catch (IllegalAccessException | InterruptedException | RuntimeException fault) {
            return CompletableFuture.failedFuture(fault);
        }
    }

    @Override
    public EndpointDescription description() {
        return description;
    }

    void update(EndpointDescription changed) {
        offer = Offer.read(changed.getProperties());
        description = changed;
    }

    ServiceStatus status() {
        return tally.status(true, description);
    }

    @Override
    public void close() {
        methods.forEach(method -> messenger.removeHandler(offer.tag(method)));
        results.close("the service is no longer exported");
        onClose.run();
    }
}
