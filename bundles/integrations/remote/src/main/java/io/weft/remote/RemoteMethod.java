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
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.ServiceException;

/**
 * One method of an interface, on either side. Its id is a digest of its name and the shape of its types, so two sides
 * that differ in a field never misread each other. Thread-safe.
 *
 * <pre>
 * call    arguments; the messenger's tag says of which service and method
 * reply   u8 0, result | u8 1, exception | u8 2, text: why the call or its result was refused
 * </pre>
 */
final class RemoteMethod {
    private static final int REASON_CHARS = 1000;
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

    /** @throws ServiceException if an argument cannot travel */
    byte[] writeCall(@Nullable Object @Nullable [] arguments) {
        var out = new Output();
        try {
            for (int i = 0; arguments != null && i < arguments.length; i++) {
                parameters.get(i).write(out, arguments[i]);
            }
        } catch (RuntimeException unfit) {
            throw failure("it did not run, since an argument cannot travel: " + reason(unfit), unfit);
        }
        return out.toBytes();
    }

    /** Reads a call, has it run if it is sound, and gives the reply. */
    CompletionStage<byte[]> serve(
            byte[] call, Function<@Nullable Object[], CompletionStage<? extends @Nullable Object>> service) {
        var in = new Input(call);
        @Nullable Object[] arguments = new Object[parameters.size()];
        try {
            for (int i = 0; i < arguments.length; i++) {
                arguments[i] = parameters.get(i).read(in);
            }
            in.requireEnd();
        } catch (RuntimeException unfit) {
            return CompletableFuture.completedFuture(
                    writeRefusal("it did not run, since an argument was refused: " + reason(unfit)));
        }
        return service.apply(arguments).handle(this::writeReply);
    }

    private byte[] writeReply(@Nullable Object value, @Nullable Throwable fault) {
        var out = new Output();
        out.room(1).put(fault == null ? RETURNED : THREW);
        try {
            if (fault == null) {
                result.write(out, value);
            } else {
                Faults.write(out, fault instanceof CompletionException ? causeOf(fault) : fault);
            }
        } catch (RuntimeException unfit) {
            return writeRefusal("it ran, but its result cannot travel: " + reason(unfit));
        }
        return out.toBytes();
    }

    private static byte[] writeRefusal(String reason) {
        var out = new Output();
        out.room(1).put(REFUSED);
        out.text(reason);
        return out.toBytes();
    }

    /** Returns what the service returned, or throws what it threw. */
    @Nullable
    Object readReply(byte[] reply) throws Throwable {
        var in = new Input(reply);
        Throwable thrown;
        try {
            byte kind = in.next(1).get();
            if (kind == RETURNED) {
                Object value = result.read(in);
                in.requireEnd();
                return value;
            }
            thrown = kind == THREW ? faults.read(in) : failure(plain(in.text()), null);
        } catch (RuntimeException unfit) {
            // Perhaps from a key's own hashCode, which must not pass for the service's exception.
            thrown = failure("it ran, but its result was refused: " + reason(unfit), unfit);
        }
        throw thrown;
    }

    private static String reason(RuntimeException fault) {
        return plain(fault instanceof IllegalArgumentException ? String.valueOf(fault.getMessage()) : fault.toString());
    }

    /** A peer's text, or one that quotes it, made fit for a log. */
    private static String plain(String text) {
        return text.substring(0, Math.min(text.length(), REASON_CHARS)).replaceAll("[\\p{Cc}\\p{Cf}]", "?");
    }

    /** What the caller gets when the fault is not the service's own. */
    ServiceException failure(String why, @Nullable Throwable cause) {
        return new ServiceException(this + ": " + why, ServiceException.REMOTE, cause);
    }

    static Throwable causeOf(Throwable wrapper) {
        return Objects.requireNonNullElse(wrapper.getCause(), wrapper);
    }

    @Override
    public String toString() {
        return method.getDeclaringClass().getSimpleName() + "." + method.getName();
    }
}
