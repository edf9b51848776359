package io.weft.remote.codec;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The codecs of an application's own types. Thread-safe. */
final class Structures {
    private Structures() {}

    /** By name, so that constants may be added. */
    static Codec enumeration(Class<?> type) {
        Map<String, Object> constants = new HashMap<>();
        for (Object constant : type.getEnumConstants()) {
            constants.put(((Enum<?>) constant).name(), constant);
        }
        return new Plain<>(Enum.class, (out, value) -> out.text(value.name()), in -> {
            String name = in.text();
            return Optional.ofNullable(constants.get(name))
                    .orElseThrow(() -> new IllegalArgumentException(type.getName() + " has no " + name));
        });
    }

    /** The fields that travel: a record's in their order, and otherwise each class's by name. */
    static List<Field> fieldsOf(Class<?> type) throws NoSuchFieldException {
        List<Field> fields = new ArrayList<>();
        if (type.isRecord()) {
            for (RecordComponent component : type.getRecordComponents()) {
                fields.add(type.getDeclaredField(component.getName()));
            }
            return fields;
        }
        for (Class<?> level = type; level != null; level = level.getSuperclass()) {
            // The JDK's classes keep their content in transient fields, so it would be lost without a word.
            if (level.getName().startsWith("java.") && level != Object.class && level != Number.class) {
                throw new IllegalArgumentException(type.getName() + " cannot travel: it extends " + level.getName());
            }
            Stream.of(level.getDeclaredFields())
                    .filter(field -> (field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0)
                    .sorted(Comparator.comparing(Field::getName))
                    .forEach(fields::add);
        }
        return fields;
    }

    /** A record, made by its canonical constructor; or a class, made by the one without parameters and then filled. */
    static Codec structure(Class<?> type, List<Field> fields, List<Codec> codecs) throws NoSuchMethodException {
        Constructor<?> constructor = type.isRecord()
                ? type.getDeclaredConstructor(
                        fields.stream().map(Field::getType).toArray(Class<?>[]::new))
                : type.getDeclaredConstructor();
        constructor.setAccessible(true);
        fields.forEach(field -> field.setAccessible(true));
        return new Plain<>(
                Object.class,
                (out, value) -> {
                    requireExactly(type, value);
                    try {
                        for (int i = 0; i < fields.size(); i++) {
                            codecs.get(i).write(out, fields.get(i).get(value));
                        }
                    } catch (IllegalAccessException impossible) {
                        throw new LinkageError("the fields of " + type + " were made accessible", impossible);
                    }
                },
                in -> {
                    @Nullable Object[] values = new Object[codecs.size()];
                    for (int i = 0; i < values.length; i++) {
                        values[i] = codecs.get(i).read(in);
                    }
                    return build(constructor, fields, values);
                });
    }

    private static Object build(Constructor<?> constructor, List<Field> fields, @Nullable Object[] values) {
        try {
            if (constructor.getDeclaringClass().isRecord()) {
                return constructor.newInstance(values);
            }
            Object value = constructor.newInstance();
            for (int i = 0; i < values.length; i++) {
                fields.get(i).set(value, values[i]);
            }
            return value;
        } catch (ReflectiveOperationException refused) {
            throw new IllegalArgumentException(constructor.getName() + " refused: " + refused.getCause(), refused);
        }
    }

    /** A subclass would lose its own fields on the way. */
    static void requireExactly(Class<?> type, Object value) {
        if (value.getClass() != type) {
            throw undeclared(type, value);
        }
    }

    static IllegalArgumentException undeclared(Class<?> type, Object value) {
        return new IllegalArgumentException("the interface declares " + type.getName() + ", and not "
                + value.getClass().getName());
    }
}
