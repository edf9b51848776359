package io.weft.remote;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import com.sun.management.ThreadMXBean;
import io.weft.itests.fuzz.Fuzzing;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.Period;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.osgi.framework.ServiceException;
import org.osgi.framework.Version;

/**
 * Gives bytes to the readers of calls and replies. Each must refuse them in the documented way, or give a value of the
 * declared type that can travel again, and take memory only in proportion.
 */
public final class CallFuzzer {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    /** Far above what an input needs, even with the classes that it loads, and far below what a length can claim. */
    private static final long MOST_ALLOCATED = 64 << 20;

    enum Colour {
        RED,
        GREEN
    }

    sealed interface Shape {}

    record Circle(double radius, Colour colour) implements Shape {
        Circle {
            if (radius < 0) {
                throw new ArithmeticException("a negative radius");
            }
        }
    }

    record Group(Set<Shape> members, Optional<Group> parent) implements Shape {}

    sealed interface Result<T> {}

    record Ok<T>(T value) implements Result<T> {}

    record Failed<T>(String reason) implements Result<T> {}

    static final class Bean<T> {
        boolean flag = true;
        char letter;
        long number;
        boolean[] flags = {true};
        short[] shorts = {1};
        char[] letters = {'a'};
        int[][] grid = {{1, 2}, null};
        long[] longs = {3};
        float[] floats = {4};
        double[] doubles = {5};
        T[] items;
        Map<Colour, Bean<T>> children;
    }

    /** Each method gives back its argument. */
    interface Service {
        Object any(Object value) throws IOException;

        Bean<String> bean(Bean<String> value) throws IOException;

        int number(int value) throws IOException;

        Result<? extends Shape> shape(Result<? extends Shape> value) throws IOException;
    }

    private record Sample(RemoteMethod method, Object value) {}

    private static final List<Sample> SAMPLES = samples();

    private CallFuzzer() {}

    private static List<Sample> samples() {
        List<RemoteMethod> methods = new Contract(Service.class)
                .remoteMethods().stream()
                        .sorted(Comparator.comparing(RemoteMethod::toString))
                        .toList();
        var bean = new Bean<String>();
        bean.items = new String[] {"one", null};
        bean.children = Map.of(Colour.RED, new Bean<>());
        var group = new Group(Set.of(new Circle(1, Colour.GREEN)), Optional.of(new Group(Set.of(), Optional.empty())));
        Stream<Object> anything = Stream.of(
                List.of("text", new byte[] {1}, true, (byte) 1, (short) 2, 'c', 3, 4L, 5f, 6d),
                Map.of(Set.of(BigInteger.TEN), List.of(new BigDecimal("1.5"), Date.from(Instant.EPOCH))),
                new UUID(1, 2),
                URI.create("weft://host:1/path?query#part"),
                new Version(1, 2, 3, "q"),
                Instant.EPOCH,
                Duration.ofMillis(90_061_001),
                Period.of(1, 2, 3),
                LocalDate.EPOCH,
                LocalTime.NOON,
                LocalDateTime.MAX,
                OffsetDateTime.MIN,
                ZonedDateTime.parse("2020-10-25T02:30+01:00[Europe/Paris]"));
        return Stream.concat(
                        anything.map(value -> new Sample(methods.get(0), value)),
                        Stream.of(
                                new Sample(methods.get(1), bean),
                                new Sample(methods.get(2), 7),
                                new Sample(methods.get(3), new Ok<>(group))))
                .toList();
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider data) throws Throwable {
        Sample sample = data.pickValue(SAMPLES);
        RemoteMethod method = sample.method;
        List<byte[]> call = method.writeCall(new Object[] {sample.value}, null);
        long before = THREADS.getCurrentThreadAllocatedBytes();
        switch (data.consumeInt(0, 2)) {
            case 0 -> checkCall(method, edit(data, call));
            case 1 -> checkReply(method, edit(data, echo(method, call)));
            default -> {
                var thrown = CompletableFuture.failedFuture(new FileNotFoundException("none"));
                List<byte[]> reply = method.serve(call, null, null, any -> thrown)
                        .toCompletableFuture()
                        .join();
                checkReply(method, edit(data, reply));
            }
        }
        assertThat(THREADS.getCurrentThreadAllocatedBytes() - before).isLessThan(MOST_ALLOCATED);
    }

    /** Damages a message of one part, and may cut it anywhere. */
    private static List<byte[]> edit(FuzzedDataProvider data, List<byte[]> sound) {
        int cut = Fuzzing.oneIn(data, 4) ? data.consumeInt(0, sound.get(0).length) : Integer.MAX_VALUE;
        byte[] bytes = edit(data, sound.get(0));
        return cut > bytes.length
                ? List.of(bytes)
                : List.of(Arrays.copyOf(bytes, cut), Arrays.copyOfRange(bytes, cut, bytes.length));
    }

    /** Replaces a few stretches of a sound message, or all of it. */
    private static byte[] edit(FuzzedDataProvider data, byte[] sound) {
        byte[] bytes = sound;
        for (int edits = data.consumeInt(0, 4); edits > 0; edits--) {
            int from = data.consumeInt(0, bytes.length);
            byte[] fresh = data.consumeBytes(data.consumeInt(0, 8));
            int to = Math.min(bytes.length, from + (data.consumeBoolean() ? fresh.length : data.consumeInt(0, 8)));
            bytes = splice(bytes, from, to, fresh);
        }
        return data.consumeBoolean()
                ? splice(bytes, data.consumeInt(0, bytes.length), bytes.length, data.consumeRemainingAsBytes())
                : bytes;
    }

    private static byte[] splice(byte[] bytes, int from, int to, byte[] fresh) {
        return ByteBuffer.allocate(bytes.length - (to - from) + fresh.length)
                .put(bytes, 0, from)
                .put(fresh)
                .put(bytes, to, bytes.length - to)
                .array();
    }

    private static List<byte[]> echo(RemoteMethod method, List<byte[]> call) {
        return method.serve(call, null, null, arguments -> CompletableFuture.completedFuture(arguments[0]))
                .toCompletableFuture()
                .join();
    }

    private static void checkCall(RemoteMethod method, List<byte[]> call) throws Throwable {
        try {
            checkValue(method, method.readReply(echo(method, call), null));
        } catch (ServiceException refused) {
            assertThat(refused.getMessage())
                    .contains("it did not run, since an argument was refused")
                    .doesNotContain("\n");
        }
    }

    private static void checkReply(RemoteMethod method, List<byte[]> reply) throws Throwable {
        Object value;
        try {
            value = method.readReply(reply, null);
        } catch (ServiceException | IOException documented) {
            return;
        } catch (RuntimeException common) {
            // Made by name, and not thrown by the reader.
            assertThat(Arrays.toString(common.getStackTrace())).contains("newInstance", "Faults.read");
            return;
        }
        checkValue(method, value);
    }

    /** Writing checks every part against its declared type. */
    private static void checkValue(RemoteMethod method, Object value) throws Throwable {
        List<byte[]> call = method.writeCall(new Object[] {value}, null);
        assertThat(method.writeCall(new Object[] {method.readReply(echo(method, call), null)}, null))
                .containsExactlyElementsOf(call);
    }
}
