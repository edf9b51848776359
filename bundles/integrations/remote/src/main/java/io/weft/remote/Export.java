package io.weft.remote;

import io.weft.messenger.Messenger;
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
    private final Offer offer;
    private final List<RemoteMethod> methods;
    private final EndpointDescription description;

    Export(
            Messenger messenger,
            Object service,
            Offer offer,
            List<RemoteMethod> methods,
            EndpointDescription description) {
        this.messenger = messenger;
        this.service = service;
        this.offer = offer;
        this.methods = methods;
        this.description = description;
    }

    Export open() {
        for (RemoteMethod method : methods) {
            messenger.onConcurrentRequest(
                    offer.tag(method), MOST_RUNNING, MOST_WAITING, request -> call(method, request.bytes()));
        }
        return this;
    }

    private CompletionStage<byte[]> call(RemoteMethod method, byte[] call) {
        Thread thread = Thread.currentThread();
        ClassLoader before = thread.getContextClassLoader();
        thread.setContextClassLoader(service.getClass().getClassLoader());
        try {
            return method.serve(call, arguments -> invoke(method, arguments, offer.timeout()));
        } finally {
            thread.setContextClassLoader(before);
        }
    }

    private CompletionStage<? extends @Nullable Object> invoke(
            RemoteMethod method, @Nullable Object[] arguments, Duration timeout) {
        try {
            return method.style.outcome(method.method.invoke(service, arguments), timeout);
        } catch (InvocationTargetException | ExecutionException thrown) {
            return CompletableFuture.failedFuture(RemoteMethod.causeOf(thrown));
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

    @Override
    public void close() {
        methods.forEach(method -> messenger.removeHandler(offer.tag(method)));
    }
}
