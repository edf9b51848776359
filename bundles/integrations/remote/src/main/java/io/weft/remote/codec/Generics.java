package io.weft.remote.codec;

import java.lang.reflect.GenericArrayType;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.lang.reflect.WildcardType;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Takes declared types apart. Stateless. */
final class Generics {
    private Generics() {}

    static Class<?> erase(Type type) {
        if (type instanceof ParameterizedType generic) {
            return (Class<?>) generic.getRawType();
        } else if (type instanceof GenericArrayType array) {
            return erase(array.getGenericComponentType()).arrayType();
        }
        return type instanceof TypeVariable<?> variable ? erase(variable.getBounds()[0]) : (Class<?>) type;
    }

    /** An array's item type, or a class's arguments. One that is left open stands for its parameter's bound. */
    static List<Type> partsOf(Type type) {
        Class<?> raw = erase(type);
        if (type instanceof GenericArrayType array) {
            return List.of(array.getGenericComponentType());
        } else if (raw.isArray()) {
            return List.of(raw.getComponentType());
        }
        return IntStream.range(0, raw.getTypeParameters().length)
                .mapToObj(index -> {
                    Type given = type instanceof ParameterizedType generic
                            ? upperBound(generic.getActualTypeArguments()[index])
                            : Object.class;
                    return given == Object.class ? erase(raw.getTypeParameters()[index]) : given;
                })
                .toList();
    }

    static Type upperBound(Type type) {
        return type instanceof WildcardType wildcard ? wildcard.getUpperBounds()[0] : type;
    }

    static Stream<Type> parentsOf(Class<?> type) {
        return Stream.concat(Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()));
    }
}
