package io.weft.remote;

import io.weft.remote.codec.Input;
import io.weft.remote.codec.Output;
import java.lang.reflect.InaccessibleObjectException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.stream.Stream;
import org.osgi.framework.ServiceException;

/**
 * Carries an exception as the names of its class and ancestors, and its message. The names only choose among the types
 * that the method declares and a few of the JDK's. Thread-safe.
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

    private final Map<String, Class<?>> known = new HashMap<>();

    Faults(Class<?>[] declared) {
        Stream.concat(COMMON.stream(), Stream.of(declared)).forEach(type -> known.put(type.getName(), type));
    }

    static void write(Output out, Throwable fault) {
        List<String> names = Stream.<Class<?>>iterate(
                        fault.getClass(), type -> type != Object.class, Class::getSuperclass)
                .map(Class::getName)
                .limit(MOST_NAMES)
                .toList();
        out.room(4).putInt(names.size());
        names.forEach(out::text);
        out.text(Objects.requireNonNullElse(fault.getMessage(), ""));
    }

    /** The nearest known type that can be made from a message; else a {@link ServiceException}. */
    Throwable read(Input in) {
        int count = in.count(4);
        if (count < 1 || count > MOST_NAMES) {
            throw new IllegalArgumentException("an exception cannot have " + count + " class names");
        }
        List<String> names = Stream.generate(in::text).limit(count).toList();
        String message = in.text();
        String described = names.get(0) + ": " + message;
        for (String name : names) {
            Class<?> type = known.get(name);
            if (type != null) {
                try {
                    var constructor = type.asSubclass(Throwable.class).getDeclaredConstructor(String.class);
                    constructor.setAccessible(true);
                    return constructor.newInstance(name.equals(names.get(0)) ? message : described);
                } catch (ReflectiveOperationException | InaccessibleObjectException unfit) {
                    return new ServiceException(described, ServiceException.REMOTE, unfit);
                }
            }
        }
        return new ServiceException(described, ServiceException.REMOTE);
    }
}
