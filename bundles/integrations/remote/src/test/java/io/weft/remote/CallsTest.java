package io.weft.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.osgi.framework.ServiceException;
import org.osgi.util.promise.Promise;
import org.osgi.util.promise.Promises;

@Timeout(120)
class CallsTest {
    interface Text {
        String apply(String text) throws IOException, InterruptedException;
    }

    interface Staged {
        CompletionStage<Integer> apply(int number);
    }

    interface Promised {
        Promise<Integer> apply(int number);
    }

    interface Changed {
        String apply(long number);
    }

    private final Pair pair = new Pair();

    @AfterEach
    void close() {
        pair.close();
    }

    @Test
    void returnsResultsAndKeepsObjectsMethodsLocal() throws Exception {
        Text text = pair.remote(Text.class, given -> given == null ? null : given + "!");
        assertThat(text.apply("hello")).isEqualTo("hello!");
        assertThat(text.apply(null)).isNull();
        assertThat(text.apply("x".repeat(3_000_000))).hasSize(3_000_001);
        assertThat(Set.of(text).contains(text)).isTrue();
        assertThat(text.toString()).contains("weft://127.0.0.1:");
    }

    @Test
    void stagesAndPromisesCompleteLaterOrFail() throws Exception {
        var later = new CompletableFuture<Integer>();
        Staged staged = pair.remote(Staged.class, number -> later.thenApply(given -> given / number));
        var half = staged.apply(2).toCompletableFuture();
        var impossible = staged.apply(0).toCompletableFuture();
        assertThat(half).isNotDone();
        later.complete(42);
        assertThat(half.get()).isEqualTo(21);
        assertThatThrownBy(impossible::get).hasCauseInstanceOf(ArithmeticException.class);

        Promised promised =
                pair.remote(Promised.class, number -> Promises.resolved(42).map(given -> given / number));
        assertThat(promised.apply(6).getValue()).isEqualTo(7);
        assertThat(promised.apply(0).getFailure()).isInstanceOf(ArithmeticException.class);
    }

    @Test
    void anExceptionArrivesAsTheNearestDeclaredType() {
        Text text = pair.remote(Text.class, given -> {
            switch (given) {
                case "declared" -> throw new IOException("no disk");
                case "subclass" -> throw new FileNotFoundException("no file");
                default -> throw new UncheckedIOException("hidden", new IOException());
            }
        });
        assertThatThrownBy(() -> text.apply("declared"))
                .isExactlyInstanceOf(IOException.class)
                .hasMessage("no disk");
        assertThatThrownBy(() -> text.apply("subclass"))
                .isExactlyInstanceOf(IOException.class)
                .hasMessage("java.io.FileNotFoundException: no file");
        assertThatThrownBy(() -> text.apply("other"))
                .isInstanceOf(ServiceException.class)
                .hasMessage("java.io.UncheckedIOException: hidden");
    }

    @Test
    void aCallThatTakesTooLongTimesOut() {
        var never = new CompletableFuture<Integer>();
        Staged staged = pair.remote(Staged.class, number -> never, Map.of("osgi.basic.timeout", 200L));
        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> staged.apply(1).toCompletableFuture().get())
                    .cause()
                    .isInstanceOf(ServiceException.class)
                    .cause()
                    .isInstanceOfSatisfying(
                            WeftException.class,
                            cause -> assertThat(cause.code()).isEqualTo(ErrorCode.TIMED_OUT));
        }
        never.complete(0);
    }

    @Test
    void oneClientsCallsRunSideBySide() throws Exception {
        var together = new CountDownLatch(8);
        Text text = pair.remote(Text.class, given -> {
            together.countDown();
            together.await();
            return given;
        });
        ExecutorService callers = Executors.newCachedThreadPool();
        for (Future<String> call : callers.invokeAll(Collections.<Callable<String>>nCopies(8, () -> text.apply("a")))) {
            assertThat(call.get()).isEqualTo("a");
        }
        callers.shutdown();
    }

    @Test
    void aCallThatCannotRunSaysWhy() {
        Text text = pair.remote(Text.class, given -> given);
        Changed changed = Pair.proxy(pair.client, Changed.class, pair.endpoint.description());
        assertThatThrownBy(() -> changed.apply(1)).hasMessageContaining("its types differ");
        assertThatThrownBy(() -> {
                    pair.endpoint.close();
                    text.apply("a");
                })
                .hasMessageContaining("no longer exported");
        pair.server.close();
        assertThatThrownBy(() -> text.apply("a")).isInstanceOf(ServiceException.class);
    }

    @Test
    void aServiceThatCannotBeServedIsNotExported() {
        assertThat(Pair.export(
                        pair.server,
                        Text.class,
                        given -> given,
                        Map.of("service.exported.intents", "osgi.confidential")))
                .isNull();
        assertThatThrownBy(() -> Pair.export(pair.server, Executor.class, Runnable::run, Map.of()))
                .hasMessageContainingAll("Executor.execute", "java.lang.Runnable cannot travel");
    }

    @ParameterizedTest
    @CsvSource({
        "adress, weft://a:1, no setting adress",
        "address, tcp://a:1, write weft://",
        "address, weft://0.0.0.0:1, set host"
    })
    void aFaultyConfigurationNamesItself(String key, String value, String message) {
        assertThatThrownBy(() -> Listening.of(Map.of(key, value))).hasMessageContaining(message);
    }
}
