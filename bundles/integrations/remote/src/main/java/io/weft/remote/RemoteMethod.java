package io.weft.remote;

import io.weft.remote.codec.Bindings;
import io.weft.remote.codec.Codecs;
import io.weft.remote.codec.Input;
import io.weft.remote.codec.Kind;
import io.weft.remote.codec.Output;
import io.weft.remote.stream.Scope;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.ServiceException;

/**
 * One method of an interface, on either side. Its id is a digest of its name and of its parameters' classes. A call is
 * its arguments; the messenger's tag says of which service and method. Thread-safe.
 */
final class RemoteMethod {
    final Method method;
    final Style style;
    final long id;
    final Outcomes outcomes;
    final boolean takesStreams;
    final boolean returnsStream;
    private final List<Part> parameters;
    private final Part result;

    /** @throws IllegalArgumentException if it has a type that cannot travel */
    RemoteMethod(Bindings service, Method method) {
        this.method = method;
        Type returned = method.getGenericReturnType();
        style = Style.of(service.erase(returned));
        outcomes = new Outcomes(
                toString(),
                new Faults(service, Stream.of(method.getGenericExceptionTypes()).map(service::erase)));
        var codecs = new Codecs(service);
        try {
            parameters = Stream.of(method.getGenericParameterTypes())
                    .map(type -> part(service, codecs, type))
                    .toList();
            Type value = style == Style.DIRECT ? returned : service.argumentOf(returned);
            result = service.erase(value) == Flow.Publisher.class
                    ? new Part.Streamed(Kind.PUBLISHER, outcomes.of(codecs.of(service.argumentOf(value))))
                    : part(service, codecs, value);
        } catch (IllegalArgumentException unfit) {
            throw new IllegalArgumentException(this + " cannot be called remotely: " + unfit.getMessage(), unfit);
        }
        takesStreams = parameters.stream().anyMatch(Part.Streamed.class::isInstance);
        returnsStream = result instanceof Part.Streamed;
        id = UUID.nameUUIDFromBytes(signature(service, method).getBytes(StandardCharsets.UTF_8))
                .getLeastSignificantBits();
        method.setAccessible(true);
    }

    private Part part(Bindings service, Codecs codecs, Type type) {
        if (service.erase(type) != InputStream.class) {
            return new Part.Value(codecs.of(type));
        }
        var ofReading = new Outcomes(toString(), new Faults(service, Stream.of(IOException.class)));
        return new Part.Streamed(Kind.INPUT_STREAM, ofReading.of(codecs.of(void.class)));
    }

    /** The same for a method and all that redeclare it in that service. */
    static String signature(Bindings service, Method method) {
        return Stream.of(method.getGenericParameterTypes())
                .map(type -> service.erase(type).getTypeName())
                .collect(Collectors.joining(", ", method.getName() + "(", ")"));
    }

    /** @throws ServiceException if an argument cannot travel */
    List<byte[]> writeCall(@Nullable Object @Nullable [] arguments, @Nullable Scope scope) {
        var out = new Output();
        try {
            for (int i = 0; arguments != null && i < arguments.length; i++) {
                parameters.get(i).write(out, arguments[i], scope);
            }
            return out.toParts();
        } catch (RuntimeException unfit) {
            throw outcomes.failure("it did not run, since an argument cannot travel: " + Outcomes.reason(unfit), unfit);
        }
    }

    /** Reads a call, has it run if it is sound, and gives the reply. */
    CompletionStage<List<byte[]>> serve(
            List<byte[]> call,
            Part.From from,
            @Nullable Scope results,
            Function<@Nullable Object[], CompletionStage<? extends @Nullable Object>> service) {
        var in = new Input(call);
        @Nullable Object[] arguments = new Object[parameters.size()];
        try {
            for (int i = 0; i < arguments.length; i++) {
                arguments[i] = parameters.get(i).read(in, from);
            }
            in.requireEnd();
        } catch (RuntimeException unfit) {
            return CompletableFuture.completedFuture(
                    List.of(Outcomes.refused("it did not run, since an argument was refused", unfit)));
        }
        return service.apply(arguments)
                .handle((value, fault) -> fault == null ? writeResult(value, results) : List.of(outcomes.threw(fault)));
    }

    private List<byte[]> writeResult(@Nullable Object value, @Nullable Scope results) {
        Output out = Outcomes.returned();
        try {
            result.write(out, value, results);
            return out.toParts();
        } catch (RuntimeException unfit) {
            return List.of(Outcomes.refused("it ran, but its result cannot travel", unfit));
        }
    }

    /** Returns what the service returned, or throws what it threw. */
    @Nullable
    Object readReply(List<byte[]> reply, Part.From from) throws Throwable {
        return outcomes.read(new Input(reply), in -> result.read(in, from));
    }

    @Override
    public String toString() {
        return method.getDeclaringClass().getSimpleName() + "." + method.getName();
    }
}
