package io.weft.itests.container;

import static io.weft.testing.Unchecked.inThread;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Access;
import io.weft.api.CompletionError;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.Endpoint;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.ProviderStatus;
import io.weft.api.WeftException;
import io.weft.testing.Await;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An endpoint on a named provider ends with that provider. */
class ProviderStopTest extends InFramework {

    /** Floods a receiver until the provider stops, and keeps every handle and every failure that it met. */
    private static final class Flood {
        private static final int WINDOW = 32;
        private static final int LARGE = 200_000;

        final Endpoint sender;
        final Endpoint receiver;
        final List<Object> kept = new ArrayList<>();
        final AtomicLong completed = new AtomicLong();
        private final ByteBuffer source;
        private final ByteBuffer target = ByteBuffer.allocateDirect(LARGE);
        private final long peer;
        private long contexts;

        Flood(String provider) {
            sender = Endpoints.open(provider);
            receiver = Endpoints.open(provider);
            source = sender.domain().allocate(LARGE).buffer();
            peer = sender.addresses().insert(receiver.address());
            kept.addAll(List.of(sender.info(), sender.domain(), sender.domain().fabric()));
            kept.add(receiver.domain().register(target, 0, LARGE, Access.REMOTE_READ));
        }

        Void run() {
            Set<Long> sends = new HashSet<>();
            Set<Long> receives = new HashSet<>();
            boolean stopped = false;
            while (!stopped || !sends.isEmpty() || !receives.isEmpty()) {
                try {
                    if (!stopped) {
                        post(sends, receives);
                    }
                } catch (WeftException refused) {
                    assertThat(refused.code()).isEqualTo(ErrorCode.PROVIDER_STOPPED);
                    kept.add(refused);
                    stopped = true;
                }
                if (reap(sender, sends) + reap(receiver, receives) == 0) {
                    LockSupport.parkNanos(100_000);
                    assertThat(Thread.interrupted()).as("the test gave up").isFalse();
                }
            }
            assertThat(reap(sender, sends) + reap(receiver, receives)).isZero();
            return null;
        }

        private void post(Set<Long> sends, Set<Long> receives) {
            while (receives.size() < WINDOW && receiver.receive(target, 0, LARGE, Endpoint.ANY_PEER, ++contexts)) {
                receives.add(contexts);
            }
            while (sends.size() < WINDOW
                    && sender.send(source, 0, sends.size() % 5 == 0 ? LARGE : 8, peer, ++contexts)) {
                sends.add(contexts);
            }
        }

        private int reap(Endpoint endpoint, Set<Long> pending) {
            Completions batch = endpoint.completions().newBatch(WINDOW);
            int count = endpoint.completions().poll(batch);
            if (count == CompletionQueue.ERROR_AVAILABLE) {
                CompletionError error = endpoint.completions().readError();
                // The sender may first see the receiver's end.
                assertThat(error.code())
                        .isIn(ErrorCode.PROVIDER_STOPPED, ErrorCode.DISCONNECTED, ErrorCode.UNREACHABLE);
                assertThat(pending.remove(error.context())).as("it was pending").isTrue();
                kept.add(error);
                return 1;
            }
            for (int i = 0; i < count; i++) {
                assertThat(pending.remove(batch.context(i)))
                        .as("it was pending")
                        .isTrue();
            }
            completed.addAndGet(count);
            return count;
        }
    }

    @ParameterizedTest(name = "on {0}, {1} is updated: {2}")
    @CsvSource({
        "shm, io.weft.provider.shm, false",
        "shm, io.weft.provider.shm, true",
        "tcp, io.weft.provider.tcp, false",
        "tcp, io.weft.provider.tcp, true",
        "passthrough:shm, io.weft.itests.passthrough, false",
        "passthrough:tcp, io.weft.itests.passthrough, true",
        "passthrough:shm, io.weft.provider.shm, true"
    })
    void everyOperationCompletesOnceAndStaleHandlesPinNothing(String provider, String bundle, boolean update)
            throws Exception {
        for (String name : List.of(Platform.SHM, Platform.TCP, Platform.PASSTHROUGH)) {
            platform.install(name);
        }
        Flood flood = new Flood(provider);
        Future<Void> running = inThread(flood::run);
        try {
            Await.until("traffic flows", flood.completed::get, count -> count > 500 || running.isDone());
            if (!update) {
                platform.deployer.bundle(bundle).stop();
                running.get();
            }
            platform.update(Platform.release(bundle).as("100.0.0", folder).fragmentsFirst());
            running.get();
        } finally {
            running.cancel(true);
        }
        platform.deployer.bundle(bundle).start();

        for (Endpoint stale : List.of(flood.sender, flood.receiver)) {
            Event event = Await.until("it ends", stale.events()::poll, next -> next instanceof Event.Ended);
            assertThat(((Event.Ended) event).failure().code()).isEqualTo(ErrorCode.PROVIDER_STOPPED);
            flood.kept.add(event);
        }
        try (Endpoint from = Endpoints.open(provider);
                Endpoint to = Endpoints.open(provider)) {
            Endpoints.exchange(from, to);
        }
        assertThat(Platform.statusOf(bundle.substring(bundle.lastIndexOf('.') + 1)))
                .extracting(ProviderStatus::version)
                .containsExactly("100.0.0");

        platform.awaitOldLoadersCollected();
        flood.sender.close();
        flood.receiver.close();
    }
}
