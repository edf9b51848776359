package io.weft.remote.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.testing.Bytes;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class CodecsTest {
    enum Colour {
        RED,
        GREEN
    }

    sealed interface Shape {}

    record Circle(double radius) implements Shape {}

    record Nothing() implements Shape {}

    record Group(List<Shape> members) implements Shape {}

    record Page<T>(List<T> items, Optional<Page<T>> next) {}

    static class Entity<K> {
        K key;
        K[] aliases;
    }

    static class Order extends Entity<UUID> {
        BigDecimal price;
        int[][] grid;
        Numbers numbers;
        Map<String, Object> extras;
        Page<Colour> colours;
        Shape shape;
        Set<Instant> times;
        Order parent;
    }

    @SuppressWarnings("ArrayRecordComponent")
    record Numbers(boolean[] flags, short[] shorts, char[] chars, long[] longs, float[] floats, double[] doubles) {}

    static class Tags extends HashSet<String> {
        private static final long serialVersionUID = 1;
    }

    static class RushOrder extends Order {}

    interface Store<T> {
        void put(T value);
    }

    interface Orders extends Store<Order> {}

    sealed interface Result<T, E> {}

    record Ok<E, T>(T value) implements Result<T, E> {}

    record Failed<T, E>(E reason) implements Result<T, E> {}

    record Framed<S extends Shape>(S shape) {}

    record Endless<T>(Endless<List<T>> inner) {}

    interface Generic {
        Result<Circle, Colour> result();

        Framed<?> framed();

        Endless<String> endless();

        Set<Set<Set<Long>>> nested();

        List<List<List<Long>>> nestedLists();
    }

    private static Codec resultOf(String method) throws NoSuchMethodException {
        return new Codecs(new Bindings(Generic.class))
                .of(Generic.class.getMethod(method).getGenericReturnType());
    }

    private static Object send(Codec writer, Object value, Codec reader) {
        var out = new Output();
        writer.write(out, value);
        return reader.read(new Input(out.toBytes()));
    }

    private final Type parameter = Store.class.getMethods()[0].getGenericParameterTypes()[0];
    private final Codec codec = new Codecs(new Bindings(Orders.class)).of(parameter);

    private static Order order() {
        var order = new Order();
        order.key = UUID.fromString("00000000-0000-0000-0000-000000000007");
        order.aliases = new UUID[] {order.key};
        order.numbers = new Numbers(
                new boolean[] {false, true},
                new short[] {-1, 2},
                new char[] {'a'},
                new long[] {Long.MIN_VALUE},
                new float[] {1.5f},
                new double[] {});
        order.price = new BigDecimal("12.50");
        order.grid = new int[][] {{1, 2}, null, {}};
        order.extras = Map.of(
                "list",
                List.of(1L, "two \ud800", Map.of('c', true)),
                "bytes",
                new byte[] {3},
                "large",
                Bytes.pattern(4096),
                "é",
                Duration.ofNanos(-1),
                "day",
                LocalDate.MAX);
        order.colours =
                new Page<>(List.of(Colour.RED), Optional.of(new Page<>(List.of(Colour.GREEN), Optional.empty())));
        order.shape = new Group(List.of(new Circle(2), new Nothing()));
        order.times = Set.of(Instant.ofEpochSecond(-5, 7));
        order.parent = new Order();
        return order;
    }

    private byte[] write(Object value) {
        var out = new Output();
        codec.write(out, value);
        return out.toBytes();
    }

    @Test
    void aValueOfDeclaredTypesArrivesWhole() {
        var in = new Input(write(order()));
        assertThat(codec.read(in)).usingRecursiveComparison().isEqualTo(order());
        in.requireEnd();
    }

    @Test
    void nothingUndeclaredIsSent() {
        assertThatThrownBy(() -> write(new RushOrder())).hasMessageContainingAll("declares", "RushOrder");
        Order order = order();
        order.extras = Map.of("smuggled", new Circle(1));
        assertThatThrownBy(() -> write(order))
                .hasMessageContainingAll("Order.extras: ", "declares java.lang.Object", "Circle");
    }

    @Test
    void aCycleIsRefused() {
        Order order = order();
        order.parent = order;
        assertThatThrownBy(() -> write(order)).hasMessageContaining("cycle");
    }

    @Test
    void anArrayOfATypeVariableArrivesAsOneOfItsValue() {
        Order order = (Order) codec.read(new Input(write(order())));
        assertThat(((Entity<?>) order).aliases).isInstanceOf(UUID[].class);
    }

    @Test
    void aSealedTypesArgumentsHoldForItsVariants() throws Exception {
        Codec result = resultOf("result");
        for (Object value : List.of(new Ok<>(new Circle(1)), new Failed<>(Colour.RED))) {
            assertThat(send(result, value, result)).isEqualTo(value);
        }
        assertThatThrownBy(() -> send(result, new Ok<>("text"), result)).hasMessageContainingAll("Circle", "String");
    }

    @Test
    void aWildcardStandsForItsParametersBound() throws Exception {
        var value = new Framed<>(new Circle(1));
        assertThat(send(resultOf("framed"), value, resultOf("framed"))).isEqualTo(value);
    }

    @Test
    void aTypeThatUnfoldsForEverIsRefused() {
        assertThatThrownBy(() -> resultOf("endless")).hasMessageContaining("nested over 200 deep");
        assertThatThrownBy(() -> new Codecs(new Bindings(Generic.class)).of(Enum.class))
                .hasMessageContaining("Enum cannot travel");
    }

    @Test
    void smallSetsThatCollideWithinEachOtherAreRefused() {
        // Each set differs from its neighbours in its last member alone.
        List<List<List<Long>>> outer = LongStream.range(0, 60)
                .mapToObj(i -> LongStream.range(0, 60)
                        .mapToObj(j -> LongStream.range(0, 60)
                                .map(k -> k < 59 ? k : 100 + j + (j < 59 ? 0 : i))
                                .mapToObj(k -> k << 32 | k)
                                .toList())
                        .toList())
                .toList();
        assertThatThrownBy(() -> send(resultOf("nestedLists"), outer, resultOf("nested")))
                .hasMessageContaining("same hash code");
    }

    @Test
    void aSubclassOfAJdkCollectionIsRefusedRatherThanEmptied() {
        assertThatThrownBy(() -> new Codecs(new Bindings(Orders.class)).of(Tags.class))
                .hasMessageContaining("extends java.util.HashSet");
    }

    @Test
    void fewBytesCannotStandForTooManyObjects() {
        Codec lists = new Codecs(new Bindings(Orders.class)).of(List.class);
        int count = Budget.MOST_VALUES + 1;
        byte[] nulls =
                ByteBuffer.allocate(5 + count).put(Kind.LIST.code).putInt(count).array();
        assertThatThrownBy(() -> lists.read(new Input(nulls))).hasMessageContaining("at most 4000000 objects");
        assertThatThrownBy(() -> lists.write(new Output(), Collections.nCopies(count, null)))
                .hasMessageContaining("at most 4000000 objects");

        Codec numbers = new Codecs(new Bindings(Orders.class)).of(int[].class);
        var out = new Output();
        numbers.write(out, new int[count]);
        assertThat((int[]) numbers.read(new Input(out.toBytes()))).hasSize(count);
    }

    @Test
    void aSetWhoseKeysAllCollideIsRefused() {
        var out = new Output();
        List<Long> colliding =
                LongStream.range(0, 20_000).mapToObj(i -> i << 32 | i).toList();
        new Codecs(new Bindings(Orders.class)).of(List.class).write(out, colliding);
        assertThatThrownBy(() ->
                        new Codecs(new Bindings(Orders.class)).of(Set.class).read(new Input(out.toBytes())))
                .hasMessageContaining("same hash code");
    }

    @Test
    void aNameInTheBytesMakesNothingUndeclared() {
        var codecs = new Codecs(new Bindings());

        for (Class<?> declared : List.of(Object.class, Shape.class, Circle.class, Colour.class)) {
            assertThatThrownBy(() -> send(codec, order(), codecs.of(declared)))
                    .hasMessage("the peer sent %s, where %s is declared", Order.class.getName(), declared.getName());
        }
    }

    @Test
    void damagedBytesGiveTheDeclaredTypeOrAnException() {
        long seed = System.nanoTime();
        System.out.println("seed " + seed);
        var random = new Random(seed);
        int refused = 0;
        for (int round = 0; round < 5000; round++) {
            byte[] bytes = write(order());
            bytes[1 + random.nextInt(bytes.length - 1)] = (byte) random.nextInt();
            try {
                assertThat(codec.read(new Input(bytes))).isExactlyInstanceOf(Order.class);
            } catch (IllegalArgumentException expected) {
                refused++;
            }
        }
        assertThat(refused).isPositive();
    }
}
