package io.weft.remote;

import io.weft.remote.codec.Codec;
import io.weft.remote.codec.Codecs;
import io.weft.remote.codec.Input;
import io.weft.remote.codec.Output;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.ServiceException;

/**
 * One method of an interface, on either side. Its id is a digest of its name and the shape of its types, so two sides
 * that differ in a field never misread each other. Thread-safe.
 *
 * <pre>
 * call    i64 service, i64 method, arguments
 * reply   u8 0, result | u8 1, exception | u8 2, text: why the call or its result was refused
 * </pre>
 */
final class RemoteMethod {
    /** The messenger's tag for calls in this format. */
    static final long TAG = 1;

    private static final byte RETURNED = 0;
    private static final byte THREW = 1;
    private static final byte REFUSED = 2;

    final Method method;
    final Style style;
    final long id;
    private final List<Codec> parameters;
    private final Codec result;
    private final Faults faults;

    private RemoteMethod(Class<?> service, Method method) {
        this.method = method;
        style = Style.of(method);
        faults = new Faults(method.getExceptionTypes());
        var codecs = new Codecs(service);
        try {
            parameters =
                    Stream.of(method.getGenericParameterTypes()).map(codecs::of).toList();
            result = codecs.of(style.valueType(method));
        } catch (IllegalArgumentException unfit) {
            throw new IllegalArgumentException(this + " cannot be called remotely: " + unfit.getMessage(), unfit);
        }
        id = UUID.nameUUIDFromBytes((method.getName() + codecs.shape()).getBytes(StandardCharsets.UTF_8))
                .getLeastSignificantBits();
        method.setAccessible(true);
    }

    /** @throws IllegalArgumentException if a method has a type that cannot travel */
    static List<RemoteMethod> allOf(Class<?>[] interfaces) {
        return Stream.of(interfaces)
                .flatMap(service -> Stream.of(service.getMethods())
                        .filter(method -> !Modifier.isStatic(method.getModifiers()))
                        .map(method -> new RemoteMethod(service, method)))
                .toList();
    }

    byte[] writeCall(long service, @Nullable Object @Nullable [] arguments) {
        var out = new Output();
        out.room(16).putLong(service).putLong(id);
        for (int i = 0; arguments != null && i < arguments.length; i++) {
            parameters.get(i).write(out, arguments[i]);
        }
        return out.toBytes();
    }

    Object[] readArguments(Input in) {
        Object[] arguments = parameters.stream().map(codec -> codec.read(in)).toArray();
        in.requireEnd();
        return arguments;
    }

    byte[] writeReply(@Nullable Object value, @Nullable Throwable fault) {
        var out = new Output();
        out.room(1).put(fault == null ? RETURNED : THREW);
        try {
            if (fault == null) {
                result.write(out, value);
            } else {
                Faults.write(out, fault instanceof CompletionException ? causeOf(fault) : fault);
            }
        } catch (IllegalArgumentException unfit) {
            return writeRefusal("it ran, but its result cannot travel: " + unfit.getMessage());
        }
        return out.toBytes();
    }

    static byte[] writeRefusal(String reason) {
        var out = new Output();
        out.room(1).put(REFUSED);
        out.text(reason);
        return out.toBytes();
    }

    void readReply(byte[] reply, CompletableFuture<@Nullable Object> outcome) {
        var in = new Input(reply);
        try {
            switch (in.next(1).get()) {
                case RETURNED -> {
                    Object value = result.read(in);
                    in.requireEnd();
                    outcome.complete(value);
                }
                case THREW -> outcome.completeExceptionally(faults.read(in));
                default ->
                    outcome.completeExceptionally(
                            new ServiceException(this + ": " + in.text(), ServiceException.REMOTE));
            }
        } catch (RuntimeException malformed) {
            outcome.completeExceptionally(failure(malformed));
        }
    }

    /** What the caller gets when the fault is not the service's own. */
    ServiceException failure(Throwable cause) {
        return new ServiceException(this + ": " + cause.getMessage(), ServiceException.REMOTE, cause);
    }

    static Throwable causeOf(Throwable wrapper) {
        return Objects.requireNonNullElse(wrapper.getCause(), wrapper);
    }

    @Override
    public String toString() {
        return method.getDeclaringClass().getSimpleName() + "." + method.getName();
    }
}
