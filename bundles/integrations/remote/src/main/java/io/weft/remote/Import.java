package io.weft.remote;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.ServiceException;

/** What is behind the proxy of an imported service. Thread-safe. */
final class Import implements InvocationHandler {
    private final Connections connections;
    private final Offer offer;
    private final Map<Method, RemoteMethod> methods = new HashMap<>();

    Import(Connections connections, Offer offer, Class<?>[] interfaces) {
        this.connections = connections;
        this.offer = offer;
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
                default -> "the remote service at " + offer.server();
            };
        }
        return remote.style == Style.DIRECT
                ? remote.readReply(call(remote, arguments))
                : remote.style.present(request(remote, arguments));
    }

    private byte[] call(RemoteMethod remote, @Nullable Object @Nullable [] arguments) {
        try {
            return connections.call(offer.server(), offer.tag(remote), write(remote, arguments), offer.timeout());
        } catch (WeftException fault) {
            throw failure(remote, fault);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw remote.failure("the caller was interrupted, and the call may have run", interrupted);
        }
    }

    private CompletableFuture<@Nullable Object> request(RemoteMethod remote, @Nullable Object @Nullable [] arguments) {
        var outcome = new CompletableFuture<@Nullable Object>();
        try {
            var unused = connections
                    .request(offer.server(), offer.tag(remote), write(remote, arguments), offer.timeout())
                    .whenComplete((reply, fault) -> {
                        try {
                            if (fault != null) {
                                throw failure(remote, RemoteMethod.causeOf(fault));
                            }
                            outcome.complete(remote.readReply(reply));
                        } catch (Throwable thrown) {
                            outcome.completeExceptionally(thrown);
                        }
                    });
        } catch (ServiceException unfit) {
            outcome.completeExceptionally(unfit);
        }
        return outcome;
    }

    private byte[] write(RemoteMethod remote, @Nullable Object @Nullable [] arguments) {
        if (!offer.methods().contains(remote.id)) {
            throw remote.failure("the service has no such method, or its types differ from the caller's", null);
        }
        return remote.writeCall(arguments);
    }

    private ServiceException failure(RemoteMethod remote, Throwable fault) {
        boolean gone = fault instanceof WeftException refused && refused.code() == ErrorCode.UNSUPPORTED;
        return remote.failure(
                gone ? "the service is no longer exported at " + offer.server() : String.valueOf(fault.getMessage()),
                fault);
    }
}
