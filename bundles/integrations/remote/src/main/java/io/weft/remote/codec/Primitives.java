package io.weft.remote.codec;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The codecs of primitives, which are never null, and of their arrays, which are copied whole. Thread-safe. */
final class Primitives {
    private Primitives() {}

    /** What a box's codec writes, without the byte that tells null. */
    private record Unboxed<T>(Plain<T> box) implements Codec {
        @Override
        public void write(Output out, @Nullable Object value) {
            box.writer().accept(out, box.type().cast(Objects.requireNonNull(value)));
        }

        @Override
        public Object read(Input in) {
            return box.reader().apply(in);
        }
    }

    static Codec of(Class<?> primitive) {
        Class<?> box = MethodType.methodType(primitive).wrap().returnType();
        return new Unboxed<>(Scalars.ALL.stream()
                .filter(one -> one.type() == box)
                .findFirst()
                .orElseThrow());
    }

    /** Of any but bytes, which {@link Scalars} has. */
    static Codec array(Class<?> primitive) {
        return switch (primitive.getName()) {
            case "short" ->
                array(
                        short[].class,
                        2,
                        (to, all) -> to.asShortBuffer().put(all),
                        (from, all) -> from.asShortBuffer().get(all));
            case "char" ->
                array(
                        char[].class,
                        2,
                        (to, all) -> to.asCharBuffer().put(all),
                        (from, all) -> from.asCharBuffer().get(all));
            case "int" ->
                array(
                        int[].class,
                        4,
                        (to, all) -> to.asIntBuffer().put(all),
                        (from, all) -> from.asIntBuffer().get(all));
            case "long" ->
                array(
                        long[].class,
                        8,
                        (to, all) -> to.asLongBuffer().put(all),
                        (from, all) -> from.asLongBuffer().get(all));
            case "float" ->
                array(
                        float[].class,
                        4,
                        (to, all) -> to.asFloatBuffer().put(all),
                        (from, all) -> from.asFloatBuffer().get(all));
            case "double" ->
                array(
                        double[].class,
                        8,
                        (to, all) -> to.asDoubleBuffer().put(all),
                        (from, all) -> from.asDoubleBuffer().get(all));
            default -> array(boolean[].class, 1, Primitives::putFlags, Primitives::getFlags);
        };
    }

    /** The two functions leave the buffer's position alone. */
    private static <A> Codec array(
            Class<A> type, int itemSize, BiConsumer<ByteBuffer, A> put, BiConsumer<ByteBuffer, A> get) {
        BiConsumer<Output, A> writer = (out, array) -> {
            int length = Array.getLength(array);
            ByteBuffer target = out.room(4 + (long) itemSize * length).putInt(length);
            put.accept(target, array);
            target.position(target.position() + itemSize * length);
        };
        Function<Input, Object> reader = in -> {
            int length = in.count(itemSize);
            A array = type.cast(Array.newInstance(type.getComponentType(), length));
            ByteBuffer source = in.next(itemSize * length);
            get.accept(source, array);
            source.position(source.position() + itemSize * length);
            return array;
        };
        return new Plain<>(type, writer, reader);
    }

    private static void putFlags(ByteBuffer target, boolean[] flags) {
        for (int i = 0; i < flags.length; i++) {
            target.put(target.position() + i, (byte) (flags[i] ? 1 : 0));
        }
    }

    private static void getFlags(ByteBuffer source, boolean[] flags) {
        for (int i = 0; i < flags.length; i++) {
            flags[i] = source.get(source.position() + i) != 0;
        }
    }
}
