package io.weft.remote;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.remote.stream.Scope;
import io.weft.remote.stream.Streams;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.ServiceException;

/** What is behind the proxy of an imported service. Thread-safe. */
final class Import implements InvocationHandler {
    private final Connections connections;
    private final Streams streams;
    private final Imported endpoint;
    private final Contract contract;
    private final Map<Method, Contract.Entry> called = new ConcurrentHashMap<>();

    Import(Connections connections, Streams streams, Imported endpoint, Contract contract) {
        this.connections = connections;
        this.streams = streams;
        this.endpoint = endpoint;
        this.contract = contract;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] arguments)
            throws Throwable {
        Contract.Entry entry = called.get(method);
        Offer offer = endpoint.offer();
        if (entry == null) {
            entry = contract.find(method);
            if (entry == null) {
                return switch (method.getName()) {
                    case "equals" -> arguments != null && proxy == arguments[0];
                    case "hashCode" -> System.identityHashCode(proxy);
                    default -> "the remote service at " + offer.server();
                };
            }
            called.put(method, entry);
        }
        RemoteMethod remote = entry.remote();
        if (remote == null || (entry.method().isDefault() && !offer.methods().contains(remote.id))) {
            return runHere(proxy, entry.method(), arguments);
        }
        var call = new Call(remote, offer);
        return remote.style == Style.DIRECT ? call.await(arguments) : remote.style.present(call.start(arguments));
    }

    private static @Nullable Object runHere(Object proxy, Method method, @Nullable Object @Nullable [] arguments)
            throws Throwable {
        Class<?> owner = method.getDeclaringClass();
        if (Modifier.isPublic(owner.getModifiers())) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
                .unreflectSpecial(method, owner)
                .asFixedArity()
                .bindTo(proxy)
                .invokeWithArguments(arguments == null ? new Object[0] : arguments);
    }

    /** One call, which one thread has at a time. */
    private final class Call {
        private final long start = System.nanoTime();
        private final RemoteMethod remote;
        private final Offer offer;
        private final @Nullable Scope scope;

        Call(RemoteMethod remote, Offer offer) {
            this.remote = remote;
            this.offer = offer;
            scope = remote.takesStreams ? streams.arguments(offer.timeout()) : null;
        }

        @Nullable
        Object await(@Nullable Object @Nullable [] arguments) throws Throwable {
            Connections.Reply reply;
            try {
                reply = connections.call(offer.server(), offer.tag(remote), write(arguments), offer.timeout());
            } catch (InterruptedException interrupted) {
                Thread.currentThread().interrupt();
                throw failed(interrupted);
            } catch (WeftException | ServiceException fault) {
                throw failed(fault);
            }
            return read(reply);
        }

        CompletableFuture<@Nullable Object> start(@Nullable Object @Nullable [] arguments) {
            var outcome = new CompletableFuture<@Nullable Object>();
            try {
                var unused = connections
                        .request(offer.server(), offer.tag(remote), write(arguments), offer.timeout())
                        .whenComplete((reply, fault) -> {
                            try {
                                if (fault != null) {
                                    throw failed(
                                            fault instanceof CompletionException ? Outcomes.causeOf(fault) : fault);
                                }
                                outcome.complete(read(reply));
                            } catch (Throwable thrown) {
                                outcome.completeExceptionally(thrown);
                            }
                        });
            } catch (ServiceException unfit) {
                outcome.completeExceptionally(failed(unfit));
            }
            return outcome;
        }

        private List<byte[]> write(@Nullable Object @Nullable [] arguments) {
            if (!offer.methods().contains(remote.id)) {
                throw remote.outcomes.failure(
                        "the server's version has no such method with the parameters "
                                + Arrays.toString(remote.method.getGenericParameterTypes()),
                        null);
            }
            return remote.writeCall(arguments, scope);
        }

        private @Nullable Object read(Connections.Reply reply) throws Throwable {
            boolean returned = false;
            try {
                Object value = remote.readReply(reply.parts(), new Part.From(streams, reply.peer(), offer.timeout()));
                returned = true;
                return value;
            } finally {
                end(returned);
            }
        }

        private ServiceException failed(Throwable fault) {
            end(false);
            if (fault instanceof ServiceException told) {
                return told;
            } else if (fault instanceof InterruptedException) {
                return remote.outcomes.failure("the caller was interrupted, and the call may have run", fault);
            }
            boolean gone = fault instanceof WeftException refused && refused.code() == ErrorCode.UNSUPPORTED;
            return remote.outcomes.failure(
                    gone
                            ? "the service is no longer exported at " + offer.server()
                            : String.valueOf(fault.getMessage()),
                    fault);
        }

        private void end(boolean returned) {
            endpoint.tally.add(start, returned);
            // A stream that is returned may be made from those that were given.
            if (scope != null && !(returned && remote.returnsStream)) {
                scope.close("the call has ended");
            }
        }
    }
}
