package io.weft.remote;

import static io.weft.testing.Bytes.assertSameBytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.remote.codec.Bindings;
import io.weft.testing.Bytes;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Arrays of bytes that travel as parts of their own. */
@Timeout(120)
class LargeArraysTest {
    sealed interface Entry {}

    @SuppressWarnings("ArrayRecordComponent")
    record File(byte[] content, byte[] nothing, String name) implements Entry {}

    interface Archive {
        List<Entry> copy(List<Entry> entries);
    }

    interface Later {
        CompletableFuture<byte[]> echo(byte[] bytes);
    }

    interface Giving {
        List<byte[]> run();
    }

    interface Ignoring {
        void run();
    }

    private final Pair pair = new Pair();

    @AfterEach
    void close() {
        pair.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 31, 32, 100})
    void anyNumberOfThemArrivesAmongOtherValues(int count) {
        List<Entry> sent = IntStream.range(0, count)
                .<Entry>mapToObj(i -> new File(Bytes.pattern(4096 + 9001 * i), new byte[0], "file " + i))
                .toList();
        assertThat(pair.remote(Archive.class, entries -> entries).copy(sent))
                .usingRecursiveComparison()
                .withEqualsForType(Arrays::equals, byte[].class)
                .isEqualTo(sent);
    }

    @Test
    void anArgumentIsTheCallersAgainOnceAnAsynchronousCallReturns() throws Exception {
        Later later = pair.remote(Later.class, CompletableFuture::completedFuture);
        // The first call is made while the connection is not yet up.
        for (int call = 0; call < 2; call++) {
            byte[] argument = Bytes.pattern(100_000);
            CompletableFuture<byte[]> reply = later.echo(argument);
            Arrays.fill(argument, (byte) 0);
            assertSameBytes(reply.get(), Bytes.pattern(argument.length));
        }
    }

    @Test
    void aCallerThatKnowsOfNoResultSkipsThem() throws Throwable {
        var giving = new RemoteMethod(new Bindings(Giving.class), Giving.class.getMethod("run"));
        var ignoring = new RemoteMethod(new Bindings(Ignoring.class), Ignoring.class.getMethod("run"));
        var result = CompletableFuture.completedFuture(List.of(new byte[5000], new byte[6000]));
        List<byte[]> reply = giving.serve(ignoring.writeCall(null, null), null, null, arguments -> result)
                .toCompletableFuture()
                .join();
        assertThat(reply).hasSize(5);
        assertThat(ignoring.readReply(reply, null)).isNull();
    }
}
