package io.weft.remote.codec;

import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the codecs of one method's types, and notes their shape, on which both sides must agree. Not thread-safe. */
public final class Codecs {
    private static final int MOST_TYPES = 1000;
    /** Stops a type that unfolds for ever, before the stack does. */
    private static final int MOST_DEPTH = 200;

    private static final Map<Class<?>, Supplier<Collection<@Nullable Object>>> COLLECTIONS = Map.of(
            Collection.class, ArrayList::new,
            List.class, ArrayList::new,
            ArrayList.class, ArrayList::new,
            Set.class, LinkedHashSet::new,
            HashSet.class, LinkedHashSet::new,
            LinkedHashSet.class, LinkedHashSet::new);
    private static final Set<Class<?>> MAPS = Set.of(Map.class, HashMap.class, LinkedHashMap.class);

    /** Stands for a codec while that is being made, so that a type may contain itself. */
    private static final class Forward implements Codec {
        private final int number;
        private final Class<?> type;

        @SuppressWarnings("NullAway.Init") // Set before the first value.
        private Codec target;

        Forward(int number, Class<?> type) {
            this.type = type;
            this.number = number;
        }

        @Override
        public void write(Output out, @Nullable Object value) {
            target.write(out, value);
        }

        @Override
        public @Nullable Object read(Input in) {
            return target.read(in);
        }
    }

    private final Map<List<Object>, Forward> made = new HashMap<>();
    private final StringBuilder shape = new StringBuilder();
    private final Map<Type, Supplier<Forward>> serviceVariables = new HashMap<>();
    private int depth;

    /** For a method of this interface, which may give values to the type variables of those that it extends. */
    public Codecs(Class<?> service) {
        inherit(service, serviceVariables);
    }

    /**
     * The codec of a parameter or a result.
     *
     * @throws IllegalArgumentException if the type, or one within it, cannot travel
     */
    public Codec of(Type type) {
        Forward codec = of(Generics.upperBound(type), serviceVariables);
        shape.append(" #").append(codec.number);
        return codec;
    }

    /** Every type and field that has been met. */
    public String shape() {
        return shape.toString();
    }

    private Forward of(Type type, Map<Type, Supplier<Forward>> variables) {
        if (++depth > MOST_DEPTH) {
            throw new IllegalArgumentException(
                    type.getTypeName() + " cannot travel: it is made of types nested over " + MOST_DEPTH + " deep");
        }
        try {
            return resolve(type, variables);
        } finally {
            depth--;
        }
    }

    private Forward resolve(Type type, Map<Type, Supplier<Forward>> variables) {
        if (type instanceof TypeVariable<?> variable) {
            Supplier<Forward> given = variables.get(variable);
            if (given != null) {
                return given.get();
            }
            // A bound may name its own variable, as in T extends Comparable<T>.
            Map<Type, Supplier<Forward>> within = new HashMap<>(variables);
            within.put(variable, () -> of(Object.class, List.of()));
            return of(variable.getBounds()[0], within);
        }
        Class<?> raw = Generics.erase(type);
        List<Forward> arguments =
                Generics.partsOf(type).stream().map(part -> of(part, variables)).toList();
        // An array of a type variable is one of what the variable stands for.
        return of(raw.isArray() ? arguments.get(0).type.arrayType() : raw, arguments);
    }

    private Forward of(Class<?> raw, List<Forward> arguments) {
        Forward codec = made.get(List.of(raw, arguments));
        if (codec == null) {
            if (made.size() == MOST_TYPES) {
                throw new IllegalArgumentException("a method's types have at most " + MOST_TYPES + " others in them");
            }
            codec = new Forward(made.size(), raw);
            made.put(List.of(raw, arguments), codec);
            shape.append(' ')
                    .append(raw.getName())
                    .append(arguments.stream().map(one -> one.number).toList());
            codec.target = make(raw, arguments);
        }
        return codec;
    }

    private Codec make(Class<?> type, List<Forward> arguments) {
        Optional<Plain<?>> scalar =
                Scalars.ALL.stream().filter(one -> one.type() == type).findFirst();
        if (scalar.isPresent()) {
            return scalar.get();
        } else if (type == Void.class || type == void.class) {
            return Containers.choice(type, List.of(), List.of());
        } else if (type.isPrimitive()) {
            return Primitives.of(type);
        } else if (type.isArray() && type.getComponentType().isPrimitive()) {
            return Primitives.array(type.getComponentType());
        } else if (type.isArray()) {
            return Containers.array(type.getComponentType(), arguments.get(0));
        } else if (type == Optional.class) {
            return Containers.optional(arguments.get(0));
        } else if (COLLECTIONS.containsKey(type)) {
            return Containers.collection(COLLECTIONS.get(type), arguments.get(0));
        } else if (MAPS.contains(type)) {
            return Containers.map(LinkedHashMap::new, arguments.get(0), arguments.get(1));
        } else if (type.isEnum()) {
            return Structures.enumeration(type);
        } else if (type == Object.class) {
            return choice(
                    type,
                    Stream.concat(Scalars.ALL.stream().map(Plain::type), Stream.of(List.class, Set.class, Map.class))
                            .map(one -> of(one, Map.of())));
        } else if (type.getName().startsWith("java.")) {
            throw new IllegalArgumentException(type.getName() + " cannot travel");
        } else if (!Modifier.isAbstract(type.getModifiers())) {
            return structure(type, arguments);
        } else if (type.isSealed()) {
            return choice(
                    type,
                    Stream.of(type.getPermittedSubclasses())
                            .sorted(Comparator.comparing(Class::getName))
                            .map(permitted -> variant(permitted, type, arguments)));
        }
        throw new IllegalArgumentException(type.getName() + " cannot travel: it is abstract, and not sealed");
    }

    private Codec choice(Class<?> type, Stream<Forward> variants) {
        List<Forward> all = variants.toList();
        all.forEach(one -> shape.append(" |").append(one.number));
        return Containers.choice(
                type, all.stream().<Class<?>>map(one -> one.type).toList(), List.copyOf(all));
    }

    /** A permitted type takes the sealed one's arguments: within a Result of Order, an Ok holds an Order. */
    private Forward variant(Class<?> permitted, Class<?> sealed, List<Forward> arguments) {
        Map<Type, Supplier<Forward>> variables = new HashMap<>();
        Generics.parentsOf(permitted)
                .filter(parent -> parent instanceof ParameterizedType && Generics.erase(parent) == sealed)
                .forEach(parent -> give(Generics.partsOf(parent), arguments, variables));
        return of(
                permitted,
                Stream.of(permitted.getTypeParameters())
                        .map(parameter -> of(parameter, variables))
                        .toList());
    }

    private static void give(List<Type> parameters, List<Forward> arguments, Map<Type, Supplier<Forward>> variables) {
        for (int i = 0; i < arguments.size(); i++) {
            Forward argument = arguments.get(i);
            variables.put(parameters.get(i), () -> argument);
        }
    }

    private Codec structure(Class<?> type, List<Forward> arguments) {
        Map<Type, Supplier<Forward>> variables = new HashMap<>();
        give(List.of(type.getTypeParameters()), arguments, variables);
        inherit(type, variables);
        try {
            List<Field> fields = Structures.fieldsOf(type);
            List<Codec> codecs = new ArrayList<>();
            for (Field field : fields) {
                Forward codec = of(field.getGenericType(), variables);
                shape.append(' ').append(field.getName()).append('#').append(codec.number);
                codecs.add(codec);
            }
            return Structures.structure(type, fields, codecs);
        } catch (ReflectiveOperationException | InaccessibleObjectException unfit) {
            throw new IllegalArgumentException(
                    type.getName() + " cannot travel: make it a record, or give it a constructor without parameters",
                    unfit);
        }
    }

    /** Adds what a class gives to the type variables of its ancestors. */
    private void inherit(Class<?> type, Map<Type, Supplier<Forward>> variables) {
        Generics.parentsOf(type).forEach(parent -> {
            if (parent instanceof ParameterizedType generic) {
                Type[] given = generic.getActualTypeArguments();
                for (int i = 0; i < given.length; i++) {
                    Type argument = given[i];
                    variables.put(Generics.erase(parent).getTypeParameters()[i], () -> of(argument, variables));
                }
            }
            inherit(Generics.erase(parent), variables);
        });
    }
}
