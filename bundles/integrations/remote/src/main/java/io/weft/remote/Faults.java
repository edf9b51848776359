package io.weft.remote;

import io.weft.remote.codec.Bindings;
import io.weft.remote.codec.Input;
import io.weft.remote.codec.Output;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.osgi.framework.ServiceException;

/**
 * Carries an exception. The names only choose among the types that the method declares and a few of the JDK's.
 * Thread-safe.
 *
 * <pre>
 * u32 count | text: its class, and each ancestor | u8 has a message | text: message | text: stack trace, with causes
 * u32 count | text: name, bytes: value, for each property of the nearest such type
 * </pre>
 */
final class Faults {
    private static final List<Class<?>> COMMON = List.of(
            IllegalArgumentException.class,
            IllegalStateException.class,
            UnsupportedOperationException.class,
            NoSuchElementException.class,
            IndexOutOfBoundsException.class,
            ArithmeticException.class,
            NullPointerException.class,
            SecurityException.class);

    private static final int MOST_NAMES = 64;
    private static final int MOST_PROPERTIES = 1024;
    private static final int TRACE_CHARS = 32 << 10;

    /** The server's exception, with its causes and stack traces, as text. */
    private static final class RemoteCause extends RuntimeException {
        private static final long serialVersionUID = 1;

        RemoteCause(String trace) {
            super(
                    "at the server: "
                            + shortened(trace)
                                    .replaceAll("[\\p{Cc}\\p{Cf}&&[^\n\t]]", "?")
                                    .replace("\n", "\n\t"),
                    null,
                    false,
                    false);
        }
    }

    private final Bindings service;
    private final Map<String, Class<?>> known = new HashMap<>();
    private final Map<Class<?>, ExceptionType> types = new ConcurrentHashMap<>();

    Faults(Bindings service, Stream<Class<?>> declared) {
        this.service = service;
        Stream.concat(COMMON.stream(), declared).forEach(this::know);
    }

    /** A sealed type declares those that it permits. */
    private void know(Class<?> type) {
        known.put(type.getName(), type);
        if (type.isSealed()) {
            Stream.of(type.getPermittedSubclasses()).forEach(this::know);
        }
    }

    private Optional<ExceptionType> nearest(List<String> names) {
        return names.stream()
                .map(known::get)
                .filter(Objects::nonNull)
                .findFirst()
                .map(type -> types.computeIfAbsent(type, any -> new ExceptionType(service, type)));
    }

    /** Keeps both ends, since the root cause is at the last. */
    private static String shortened(String trace) {
        return trace.length() <= TRACE_CHARS + 5
                ? trace
                : trace.substring(0, TRACE_CHARS / 2) + "\n...\n" + trace.substring(trace.length() - TRACE_CHARS / 2);
    }

    void write(Output out, Throwable fault) {
        List<String> names = Stream.<Class<?>>iterate(
                        fault.getClass(), type -> type != Object.class, Class::getSuperclass)
                .map(Class::getName)
                .limit(MOST_NAMES)
                .toList();
        out.room(4).putInt(names.size());
        names.forEach(out::text);
        String message = fault.getMessage();
        out.room(1).put((byte) (message == null ? 0 : 1));
        out.text(Objects.requireNonNullElse(message, ""));
        var trace = new StringWriter();
        fault.printStackTrace(new PrintWriter(trace));
        out.text(shortened(trace.toString().stripTrailing()));
        Map<String, byte[]> properties =
                nearest(names).map(type -> type.propertiesOf(fault)).orElse(Map.of());
        out.room(4).putInt(properties.size());
        properties.forEach((name, value) -> {
            out.text(name);
            out.bytes(value);
        });
    }

    /** The nearest known type, if it can be made just as it was; else a {@link ServiceException}. */
    Throwable read(Input in) {
        List<String> names =
                Stream.generate(in::text).limit(count(in, 1, MOST_NAMES)).toList();
        boolean hasMessage = in.next(1).get() != 0;
        String text = in.text();
        String message = hasMessage ? text : null;
        var cause = new RemoteCause(in.text());
        Map<String, byte[]> properties = new HashMap<>();
        for (int left = count(in, 0, MOST_PROPERTIES); left > 0; left--) {
            properties.put(in.text(), in.bytes());
        }
        String described = names.get(0) + (hasMessage ? ": " + text : "");
        return nearest(names)
                .flatMap(type -> (type.name().equals(names.get(0))
                                ? Optional.<Throwable>empty()
                                : type.rebuild(described, properties, cause))
                        .or(() -> type.rebuild(message, properties, cause)))
                .orElseGet(() -> new ServiceException(described, ServiceException.REMOTE, cause));
    }

    private static int count(Input in, int least, int most) {
        int count = in.count(4);
        if (count < least || count > most) {
            throw new IllegalArgumentException("an exception cannot have " + count + " names");
        }
        return count;
    }
}
