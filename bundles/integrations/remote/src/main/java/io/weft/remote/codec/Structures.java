package io.weft.remote.codec;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The codecs of an application's own types. Thread-safe. */
final class Structures {
    private static final MethodType GETTER = MethodType.genericMethodType(1);
    private static final MethodHandle APPLY = Sequence.method(Function.class, "apply", GETTER);

    private Structures() {}

    /** By name, so that constants may be added. */
    static Codec enumeration(Class<?> type, Codec text) {
        Map<Object, Object> constants = new HashMap<>();
        for (Object constant : type.getEnumConstants()) {
            constants.put(((Enum<?>) constant).name(), constant);
        }
        return standIn(
                type,
                text,
                value -> ((Enum<?>) value).name(),
                name -> Optional.ofNullable(constants.get(name))
                        .orElseThrow(() -> new IllegalArgumentException(type.getName() + " has no " + name)));
    }

    /** A type whose values travel as those of another. */
    static Codec standIn(Class<?> type, Codec other, UnaryOperator<Object> encode, UnaryOperator<Object> decode) {
        return new Structure(type, List.of(new Member(type, "(value)", APPLY.bindTo(encode), other))) {
            @Override
            Object build(@Nullable Object[] fields) {
                Object sent = fields[0];
                if (sent == null || sent == ABSENT) {
                    throw new IllegalArgumentException(
                            "only one side has " + type.getName() + " as an enum or with a codec");
                }
                return decode.apply(sent);
            }
        };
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

    /**
     * A record, made by its canonical constructor; or a class, made by the one without parameters and then filled, so
     * that an absent field keeps its first value.
     */
    static Codec structure(Class<?> type, List<Field> fields, List<Codec> codecs) throws ReflectiveOperationException {
        boolean isRecord = type.isRecord();
        Constructor<?> constructor = isRecord
                ? type.getDeclaredConstructor(
                        fields.stream().map(Field::getType).toArray(Class<?>[]::new))
                : type.getDeclaredConstructor();
        constructor.setAccessible(true);
        List<Member> members = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (Field field : fields) {
            field.setAccessible(true);
            // A field that a subclass hides goes by its full name.
            String name = names.add(field.getName())
                    ? field.getName()
                    : field.getDeclaringClass().getName() + "." + field.getName();
            MethodHandle getter = MethodHandles.lookup().unreflectGetter(field).asType(GETTER);
            members.add(new Member(type, name, getter, codecs.get(members.size())));
        }
        return new Structure(type, members) {
            @Override
            boolean canWrite(Object value) {
                return value.getClass() == type;
            }

            @Override
            Object build(@Nullable Object[] values) throws ReflectiveOperationException {
                if (isRecord) {
                    return constructor.newInstance(completed(values));
                }
                Object value = constructor.newInstance();
                for (int i = 0; i < values.length; i++) {
                    if (values[i] != ABSENT) {
                        fields.get(i).set(value, values[i]);
                    }
                }
                return value;
            }
        };
    }
}
