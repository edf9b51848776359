package io.weft.remote;

import io.weft.messenger.Message;
import io.weft.remote.codec.Input;
import java.lang.reflect.InvocationTargetException;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Runs peers' calls on the exported services, side by side. Thread-safe. */
final class Exports implements AutoCloseable {
    private static final int MOST_RUNNING = 256;
    private static final int MOST_WAITING = 4096;

    private record Export(Object service, Map<Long, RemoteMethod> methods) {}

    private final Map<Long, Export> exports = new ConcurrentHashMap<>();
    private final SecureRandom random = new SecureRandom();
    private final ArrayDeque<Runnable> waiting = new ArrayDeque<>();
    private int running;
    /** Reuses the thread that rested last, whose caches are warm. */
    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "weft-remote");
        thread.setDaemon(true);
        return thread;
    });

    /** Returns the service's id, which is random so that a call never reaches a successor at the same address. */
    long add(Object service, Class<?>[] interfaces) {
        Map<Long, RemoteMethod> methods = new HashMap<>();
        RemoteMethod.allOf(interfaces).forEach(method -> methods.put(method.id, method));
        long id = random.nextLong();
        exports.put(id, new Export(service, methods));
        return id;
    }

    void remove(long id) {
        exports.remove(id);
    }

    CompletionStage<byte[]> call(Message request) {
        var in = new Input(request.bytes());
        Export export = exports.get(in.next(8).getLong());
        if (export == null) {
            return refuse("the service is no longer exported");
        }
        RemoteMethod method = export.methods.get(in.next(8).getLong());
        if (method == null) {
            return refuse("the service has no such method, or its types differ from the caller's");
        }
        Object[] arguments = method.readArguments(in);
        var outcome = new CompletableFuture<@Nullable Object>();
        CompletionStage<byte[]> reply = outcome.handle(method::writeReply);
        return admit(() -> invoke(export.service, method, arguments, outcome))
                ? reply
                : refuse("the server is at its limit of " + MOST_WAITING + " waiting calls");
    }

    private static CompletionStage<byte[]> refuse(String reason) {
        return CompletableFuture.completedFuture(RemoteMethod.writeRefusal(reason));
    }

    private static void invoke(
            Object service, RemoteMethod method, Object[] arguments, CompletableFuture<@Nullable Object> outcome) {
        Thread thread = Thread.currentThread();
        thread.setContextClassLoader(service.getClass().getClassLoader());
        try {
            method.style.forward(method.method.invoke(service, arguments), outcome);
        } catch (InvocationTargetException | ExecutionException thrown) {
            outcome.completeExceptionally(RemoteMethod.causeOf(thrown));
        } catch (IllegalAccessException | InterruptedException | RuntimeException fault) {
            outcome.completeExceptionally(fault);
        } finally {
            thread.setContextClassLoader(null);
            Thread.interrupted();
        }
    }

    private boolean admit(Runnable call) {
        synchronized (this) {
            if (running == MOST_RUNNING) {
                return waiting.size() < MOST_WAITING && waiting.add(call);
            }
            running++;
        }
        threads.execute(() -> {
            for (Runnable next = call; next != null; next = nextOrRest()) {
                next.run();
            }
        });
        return true;
    }

    private synchronized @Nullable Runnable nextOrRest() {
        if (waiting.isEmpty()) {
            running--;
        }
        return waiting.poll();
    }

    @Override
    public synchronized void close() {
        waiting.clear();
        threads.shutdownNow();
    }
}
