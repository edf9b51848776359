package io.weft.remote;

import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import org.osgi.util.promise.Deferred;
import org.osgi.util.promise.Promise;

/** How a method gives its result. Immutable. */
enum Style {
    DIRECT,
    STAGE,
    FUTURE,
    PROMISE;

    static Style of(Method method) {
        Class<?> type = method.getReturnType();
        if (type == CompletionStage.class || type == CompletableFuture.class) {
            return STAGE;
        }
        return type == Future.class ? FUTURE : type == Promise.class ? PROMISE : DIRECT;
    }

    /** The type of the value that travels. */
    Type valueType(Method method) {
        Type type = method.getGenericReturnType();
        if (this == DIRECT) {
            return type;
        }
        return type instanceof ParameterizedType generic ? generic.getActualTypeArguments()[0] : Object.class;
    }

    /** Passes on what the service returned. A plain future can only be waited for. */
    void forward(@Nullable Object returned, CompletableFuture<@Nullable Object> outcome)
            throws InterruptedException, ExecutionException {
        if (this == DIRECT || returned == null) {
            outcome.complete(returned);
        } else if (returned instanceof CompletionStage<?> stage) {
            var unused = stage.whenComplete((value, fault) -> {
                if (fault == null) {
                    outcome.complete(value);
                } else {
                    outcome.completeExceptionally(fault);
                }
            });
        } else if (returned instanceof Promise<?> promise) {
            promise.onSuccess(outcome::complete).onFailure(outcome::completeExceptionally);
        } else {
            outcome.complete(((Future<?>) returned).get());
        }
    }

    /** What an asynchronous method returns to its caller. */
    @SuppressWarnings("FutureReturnValueIgnored") // The proxy's caller gets the future.
    Object present(CompletableFuture<@Nullable Object> outcome) {
        if (this != PROMISE) {
            return outcome;
        }
        var deferred = new Deferred<@Nullable Object>();
        var unused = outcome.whenComplete((value, fault) -> {
            if (fault == null) {
                deferred.resolve(value);
            } else {
                deferred.fail(fault);
            }
        });
        return deferred.getPromise();
    }
}
