package io.weft.messenger;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.Weft;
import io.weft.api.WeftException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Opens messengers, and checks after each test that closing them ends all their threads. */
final class Fixture implements AfterEachCallback {
    static final String ANY_PORT = "weft://127.0.0.1:0";
    static final byte[] NOTHING = {};
    static final Duration PATIENCE = Duration.ofSeconds(60);
    static final MessengerOptions OPTIONS = MessengerOptions.defaults();

    private final List<Messenger> opened = new ArrayList<>();

    Messenger open() {
        return open(OPTIONS);
    }

    Messenger open(MessengerOptions options) {
        Messenger messenger = Messenger.open(Weft.registry(), options);
        opened.add(messenger);
        return messenger;
    }

    Peer connect(Address server) throws Exception {
        return open().connect(server).get();
    }

    static byte[] bytes(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    static WeftException failureOf(Future<?> future) throws InterruptedException {
        try {
            throw new AssertionError("it succeeded, with " + future.get());
        } catch (ExecutionException failed) {
            return (WeftException) failed.getCause();
        }
    }

    static void await(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            assertThat(Duration.ofNanos(System.nanoTime() - start)).as(what).isLessThan(PATIENCE);
            LockSupport.parkNanos(2_000_000);
        }
    }

    static List<Thread> threads(String pattern) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().matches(pattern))
                .toList();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        opened.forEach(Messenger::close);
        await(
                "the threads end",
                () -> threads("weft-(messenger|handler|futures).*").isEmpty());
        assertThat(Weft.registry().peers()).isEmpty();
    }
}
