package io.weft.provider.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Access;
import io.weft.api.CompletionLevel;
import io.weft.api.Endpoint;
import io.weft.api.Hints;
import io.weft.api.MemoryRegion;
import io.weft.api.Operation;
import io.weft.api.Weft;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CopyPathsTest {
    private static final int SIZE = 3 << 20;
    private static final Hints SHM = Hints.any().withProvider("shm");

    private static ByteBuffer buffer(Endpoint endpoint, String kind) {
        return switch (kind) {
            case "allocated" -> endpoint.domain().allocate(SIZE).buffer();
            case "direct" -> ByteBuffer.allocateDirect(SIZE);
            default -> ByteBuffer.allocate(SIZE);
        };
    }

    private static ByteBuffer filled(ByteBuffer buffer) {
        for (int at = 0; at < SIZE; at += Integer.BYTES) {
            buffer.putInt(at, at);
        }
        return buffer;
    }

    private static int await(Endpoint endpoint) throws InterruptedException {
        return endpoint.completions().poll(endpoint.completions().newBatch(1), Duration.ofSeconds(60));
    }

    @ParameterizedTest
    @CsvSource({
        "allocated, heap,   true,  1, 0",
        "direct,    direct, true,  0, 1",
        "direct,    direct, false, 0, 0",
        "direct,    heap,   true,  0, 0",
        "heap,      direct, true,  0, 0"
    })
    void aLargeMessageTakesOneCopyWhereTheMemoryAllows(String from, String to, String mayRead, long mapped, long read)
            throws InterruptedException {
        try (Endpoint sender = Weft.registry().openEndpoint(SHM);
                Endpoint receiver = Weft.registry().openEndpoint(SHM.withSetting("shm.process.copy", mayRead))) {
            ByteBuffer source = filled(buffer(sender, from));
            ByteBuffer target = buffer(receiver, to);
            receiver.receive(target, 0, SIZE, Endpoint.ANY_PEER, 1);
            sender.send(source, 0, SIZE, sender.addresses().insert(receiver.address()), 2);
            assertThat(await(receiver)).isEqualTo(1);
            assertThat(target.mismatch(source)).isEqualTo(-1);
            assertThat(receiver.peers().get(0).counters())
                    .containsEntry("shm.mapped.copies", mapped)
                    .containsEntry("shm.process.copies", read);
        }
    }

    @Test
    void aPollingSenderHelpsWithDirectBuffersInPieces() throws InterruptedException {
        long seed = System.nanoTime();
        System.out.println("seed " + seed);
        var random = new Random(seed);
        try (Endpoint sender = Weft.registry().openEndpoint(SHM);
                Endpoint receiver = Weft.registry().openEndpoint(SHM)) {
            ByteBuffer source = filled(buffer(sender, "direct"));
            ByteBuffer target = buffer(receiver, "direct");
            long peer = sender.addresses().insert(receiver.address());
            long deadline = System.nanoTime() + Duration.ofMinutes(2).toNanos();
            for (int round = 0; round < 20 || conveyed(receiver) == 0; round++) {
                assertThat(deadline - System.nanoTime())
                        .as("it helps at some time")
                        .isPositive();
                int start = random.nextInt(4096);
                int length = (128 << 10) + random.nextInt(SIZE / 2);
                int cut = random.nextInt(length);
                receiver.post(new Operation()
                        .receive(Endpoint.ANY_PEER)
                        .buffer(target, 0, length - cut)
                        .buffer(target, length - cut, cut));
                var sent = CompletableFuture.runAsync(() -> {
                    sender.post(new Operation()
                            .send(peer)
                            .buffer(source, start, cut)
                            .buffer(source, start + cut, length - cut));
                    var batch = sender.completions().newBatch(1);
                    while (sender.completions().poll(batch) == 0) {
                        Thread.onSpinWait();
                    }
                });
                assertThat(await(receiver)).isEqualTo(1);
                sent.join();
                assertThat(target.slice(0, length).mismatch(source.slice(start, length)))
                        .isEqualTo(-1);
            }
        }
    }

    private static long conveyed(Endpoint receiver) {
        return receiver.peers().get(0).counters().get("shm.conveyed.bytes");
    }

    @ParameterizedTest
    @CsvSource({"allocated, 1", "direct, 0"})
    void aMiddlingMessageCompletesWithNoReceivePosted(String kind, long mapped) throws InterruptedException {
        try (Endpoint sender = Weft.registry().openEndpoint(SHM);
                Endpoint receiver = Weft.registry().openEndpoint(SHM)) {
            ByteBuffer source = filled(buffer(sender, kind));
            long peer = sender.addresses().insert(receiver.address());
            for (int length : new int[] {8, 4096}) {
                sender.send(source, 0, length, peer, 1);
                assertThat(await(sender)).isEqualTo(1);
            }
            source.putInt(4092, -1);
            ByteBuffer target = ByteBuffer.allocate(4096);
            for (int message = 0; message < 2; message++) {
                receiver.receive(target, 0, 4096, Endpoint.ANY_PEER, 2);
                assertThat(await(receiver)).isEqualTo(1);
            }
            assertThat(target.getInt(4092)).isEqualTo(4092);
            assertThat(receiver.peers().get(0).counters()).containsEntry("shm.mapped.copies", mapped);
        }
    }

    @ParameterizedTest
    @CsvSource({"allocated, 2", "direct, 0"})
    void anAllocatedRegionIsAccessedWithNoHelpFromTheTarget(String kind, long oneSided) throws InterruptedException {
        try (Endpoint initiator = Weft.registry().openEndpoint(SHM);
                Endpoint target = Weft.registry().openEndpoint(SHM)) {
            MemoryRegion region = target.domain().register(buffer(target, kind), 0, SIZE, Access.values());
            long peer = initiator.addresses().insert(target.address());
            ByteBuffer source = filled(ByteBuffer.allocate(SIZE));
            ByteBuffer copy = ByteBuffer.allocate(SIZE);
            initiator.write(source, 0, SIZE, peer, region.address(), region.key(), 1);
            initiator.read(copy, 0, SIZE, peer, region.address(), region.key(), 2);
            assertThat(await(initiator) + await(initiator)).isEqualTo(2);
            assertThat(copy.mismatch(source)).isEqualTo(-1);
            assertThat(initiator.peers().get(0).counters()).containsEntry("shm.one.sided", oneSided);
        }
    }

    @ParameterizedTest
    @CsvSource({"allocated", "direct"})
    void anInjectedBufferIsFreeAtOnceEvenIfTheSendWaitsForDelivery(String kind) throws InterruptedException {
        try (Endpoint sender = Weft.registry().openEndpoint(SHM);
                Endpoint receiver = Weft.registry().openEndpoint(SHM)) {
            ByteBuffer source = buffer(sender, kind).putLong(0, 42);
            ByteBuffer target = ByteBuffer.allocateDirect(Long.BYTES);
            Operation send = new Operation().send(sender.addresses().insert(receiver.address()));
            sender.post(send);
            receiver.receive(target, 0, Long.BYTES, Endpoint.ANY_PEER, 1);
            assertThat(await(receiver)).isEqualTo(1);

            sender.post(send.buffer(source, 0, Long.BYTES).inject().completeAt(CompletionLevel.DELIVERY));
            source.putLong(0, -1);
            receiver.receive(target, 0, Long.BYTES, Endpoint.ANY_PEER, 2);

            assertThat(await(receiver)).isEqualTo(1);
            assertThat(target.getLong(0)).isEqualTo(42);
        }
    }
}
