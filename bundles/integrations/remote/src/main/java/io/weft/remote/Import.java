package io.weft.remote;

import io.weft.api.Address;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** What is behind the proxy of an imported service. Thread-safe. */
final class Import implements InvocationHandler {
    private final Connections connections;
    private final Address server;
    private final long service;
    private final Duration timeout;
    private final Map<Method, RemoteMethod> methods = new HashMap<>();

    Import(Connections connections, Address server, long service, Duration timeout, Class<?>[] interfaces) {
        this.connections = connections;
        this.server = server;
        this.service = service;
        this.timeout = timeout;
        RemoteMethod.allOf(interfaces).forEach(remote -> methods.put(remote.method, remote));
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] arguments)
            throws Throwable {
        RemoteMethod remote = methods.get(method);
        if (remote == null) {
            return switch (method.getName()) {
                case "equals" -> arguments != null && proxy == arguments[0];
                case "hashCode" -> System.identityHashCode(proxy);
                default -> "the remote service at " + server;
            };
        }
        CompletableFuture<@Nullable Object> outcome = call(remote, arguments);
        if (remote.style != Style.DIRECT) {
            return remote.style.present(outcome);
        }
        try {
            return outcome.get();
        } catch (ExecutionException failed) {
            // The caller's own stack says more than that of the thread that read the reply.
            throw RemoteMethod.causeOf(failed).fillInStackTrace();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw remote.failure(new InterruptedException("the caller was interrupted"));
        }
    }

    private CompletableFuture<@Nullable Object> call(RemoteMethod remote, @Nullable Object @Nullable [] arguments) {
        var outcome = new CompletableFuture<@Nullable Object>();
        try {
            var unused = connections
                    .request(server, remote.writeCall(service, arguments), timeout)
                    .whenComplete((reply, fault) -> {
                        if (fault == null) {
                            remote.readReply(reply, outcome);
                        } else {
                            outcome.completeExceptionally(remote.failure(RemoteMethod.causeOf(fault)));
                        }
                    });
        } catch (IllegalArgumentException unfit) {
            outcome.completeExceptionally(remote.failure(unfit));
        }
        return outcome;
    }
}
