package io.weft.remote.codec;

import io.weft.api.remote.UseCodecs;
import io.weft.api.remote.ValueCodec;
import java.lang.reflect.Field;
import java.lang.reflect.InaccessibleObjectException;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the codecs of one method's types. Not thread-safe. */
public final class Codecs {
    private static final int MOST_TYPES = 1000;
    /** Stops a type that unfolds for ever, before the stack does. */
    private static final int MOST_DEPTH = 200;

    private static final Map<Class<?>, Supplier<Collection<@Nullable Object>>> COLLECTIONS = Map.of(
            Iterable.class,
            ArrayList::new,
            Collection.class,
            ArrayList::new,
            List.class,
            ArrayList::new,
            ArrayList.class,
            ArrayList::new,
            Set.class,
            LinkedHashSet::new,
            HashSet.class,
            LinkedHashSet::new,
            LinkedHashSet.class,
            LinkedHashSet::new);
    private static final Set<Class<?>> MAPS = Set.of(Map.class, HashMap.class, LinkedHashMap.class);

    /** Stands for a codec while that is being made, so that a type may contain itself. */
    private static final class Forward implements Codec {

        private final Class<?> type;

        @SuppressWarnings("NullAway.Init") // Set before the first value.
        private Codec target;

        Forward(Class<?> type) {
            this.type = type;
        }

        /** The codec itself if it is made, so that a {@link Sequence} has it as a constant. */
        Codec direct() {
            return target != null ? target : this;
        }

        @Override
        public void write(Output out, @Nullable Object value) {
            target.write(out, value);
        }

        @Override
        public @Nullable Object read(Input in) {
            return target.read(in);
        }

        @Override
        public @Nullable Object absent() {
            return target.absent();
        }
    }

    private final Map<List<Object>, Forward> made = new HashMap<>();
    private final Map<Class<?>, Class<? extends ValueCodec<?, ?>>> supplied = new HashMap<>();
    private final Map<Type, Supplier<Forward>> serviceVariables = new HashMap<>();
    private int depth;

    /** For a method of these interfaces, which may name codecs, and give values to the variables of those that they extend. */
    public Codecs(Bindings service) {
        inherit(service, serviceVariables);
        service.types().stream()
                .flatMap(type -> Stream.ofNullable(type.getAnnotation(UseCodecs.class)))
                .flatMap(named -> Stream.of(named.value()))
                .forEach(codec -> supplied.putIfAbsent(
                        new Bindings(codec).erase(ValueCodec.class.getTypeParameters()[0]), codec));
    }

    /**
     * The codec of a parameter or a result.
     *
     * @throws IllegalArgumentException if the type, or one within it, cannot travel
     */
    public Codec of(Type type) {
        return of(Generics.upperBound(type), serviceVariables).target;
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
            codec = new Forward(raw);
            made.put(List.of(raw, arguments), codec);

            codec.target = make(raw, arguments);
        }
        return codec;
    }

    private Codec make(Class<?> type, List<Forward> arguments) {
        Optional<Plain<?>> scalar = Scalars.of(type);
        if (supplied.containsKey(type)) {
            return supplied(type, supplied.get(type));
        } else if (scalar.isPresent()) {
            return scalar.get();
        } else if (type == Void.class || type == void.class) {
            return Primitives.VOID;
        } else if (type.isPrimitive()) {
            return Primitives.of(type);
        } else if (type.isArray() && type.getComponentType().isPrimitive()) {
            return Primitives.array(type.getComponentType());
        } else if (type.isArray()) {
            return Containers.array(Kind.LIST, type.getComponentType(), arguments.get(0));
        } else if (type == Optional.class) {
            return Containers.optional(arguments.get(0));
        } else if (COLLECTIONS.containsKey(type)) {
            return Containers.collection(COLLECTIONS.get(type), arguments.get(0).direct());
        } else if (type == Iterator.class) {
            return Containers.iterator(arguments.get(0));
        } else if (MAPS.contains(type)) {
            return Containers.map(LinkedHashMap::new, arguments.get(0), arguments.get(1));
        } else if (type.isEnum()) {
            return Structures.enumeration(type, Scalars.of(String.class).orElseThrow());
        } else if (type == Object.class) {
            return anything(of(Object.class, List.of()));
        } else if (type.getName().startsWith("java.")) {
            throw new IllegalArgumentException(type.getName() + " cannot travel");
        } else if (!Modifier.isAbstract(type.getModifiers())) {
            return structure(type, arguments);
        } else if (type.isSealed()) {
            Map<Class<?>, Codec> variants = new LinkedHashMap<>();
            for (Class<?> permitted : type.getPermittedSubclasses()) {
                variants.put(permitted, variant(permitted, type, arguments));
            }
            return new Choice(type, variants);
        }
        throw new IllegalArgumentException(type.getName() + " cannot travel: it is abstract, and not sealed");
    }

    private static Codec anything(Codec itself) {
        Map<Class<?>, Codec> variants = new LinkedHashMap<>();
        Scalars.ALL.forEach(scalar -> variants.put(scalar.type(), scalar));
        variants.put(List.class, Containers.collection(ArrayList::new, itself));
        variants.put(Set.class, Containers.collection(LinkedHashSet::new, itself));
        variants.put(Map.class, Containers.map(LinkedHashMap::new, itself, itself));
        variants.put(
                String[].class,
                Containers.array(
                        Kind.STRINGS, String.class, Scalars.of(String.class).orElseThrow()));
        Stream.of(boolean.class, short.class, char.class, int.class, long.class, float.class, double.class)
                .forEach(primitive -> variants.put(primitive.arrayType(), Primitives.array(primitive)));
        return new Choice(Object.class, variants);
    }

    @SuppressWarnings("unchecked") // The structure checks the one type, and the other type's codec the other.
    private Codec supplied(Class<?> type, Class<? extends ValueCodec<?, ?>> supplier) {
        ValueCodec<Object, Object> codec;
        try {
            var constructor = supplier.getDeclaredConstructor();
            constructor.setAccessible(true);
            codec = (ValueCodec<Object, Object>) constructor.newInstance();
        } catch (ReflectiveOperationException unfit) {
            throw new IllegalArgumentException(
                    supplier.getName() + " cannot be made by a constructor without parameters: " + unfit, unfit);
        }
        Map<Type, Supplier<Forward>> variables = new HashMap<>();
        inherit(new Bindings(supplier), variables);
        return Structures.standIn(
                type, of(ValueCodec.class.getTypeParameters()[1], variables), codec::encode, codec::decode);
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
        inherit(new Bindings(type), variables);
        try {
            List<Field> fields = Structures.fieldsOf(type);
            List<Codec> codecs = new ArrayList<>();
            for (Field field : fields) {
                codecs.add(of(field.getGenericType(), variables).direct());
            }
            return Structures.structure(type, fields, codecs);
        } catch (ReflectiveOperationException | InaccessibleObjectException unfit) {
            throw new IllegalArgumentException(
                    type.getName() + " cannot travel: make it a record, or give it a constructor without parameters",
                    unfit);
        }
    }

    /** Adds what a class gives to the type variables of its ancestors. */
    private void inherit(Bindings bindings, Map<Type, Supplier<Forward>> variables) {
        bindings.forEach((variable, argument) -> variables.put(variable, () -> of(argument, variables)));
    }
}
