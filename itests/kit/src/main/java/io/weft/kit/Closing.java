package io.weft.kit;

import static io.weft.api.Capability.RMA;
import static io.weft.api.EndpointType.CONNECTED;
import static io.weft.api.EndpointType.DATAGRAM;
import static io.weft.testing.Await.PATIENCE;
import static io.weft.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Access;
import io.weft.api.Allocation;
import io.weft.api.Capability;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.Counter;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.ErrorCode;
import io.weft.api.EventQueue;
import io.weft.api.Fabric;
import io.weft.api.Handle;
import io.weft.api.WaitSet;
import io.weft.api.Waitable;
import io.weft.api.WeftException;
import io.weft.testing.Await;
import io.weft.testing.Deadline;
import io.weft.testing.ThisProcess;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Closing in any order and at any moment gives a clear exception or valid data, and leaves nothing behind. */
final class Closing extends Chapter {
    @Check
    void aParentRefusesAndNamesItsOpenChildren() {
        for (Handle parent : List.of(near.domain, near.queue, near.events, near.addresses)) {
            assertRefused(ErrorCode.BUSY, parent::close);
            assertThatThrownBy(parent::close).message().containsIgnoringCase("endpoint");
        }
        exchange();
    }

    @Check(paired = false)
    void anyOrderEndsWithAllClosedAndTwiceIsHarmless() {
        Random random = new Random(seed);
        for (int round = 0; round < 3; round++) {
            Fabric fabric =
                    near.registry.openFabric(near.registry.find(near.hints).get(0));
            Domain domain = fabric.openDomain();
            CompletionQueue queue = domain.openCompletionQueue();
            EventQueue events = domain.openEventQueue();
            Counter counter = domain.openCounter();
            Allocation allocation = domain.allocate(4096);
            EndpointOptions options = EndpointOptions.defaults()
                    .withCompletions(queue)
                    .withEvents(events)
                    .withCounter(counter, EndpointOptions.Counted.SEND);
            List<Handle> all =
                    new ArrayList<>(List.of(fabric, domain, queue, events, counter, allocation, fabric.openWaitSet()));
            all.add(near.info.type() == CONNECTED ? domain.listen(options) : domain.openEndpoint(options));
            if (near.has(RMA)) {
                all.add(domain.register(allocation.buffer(), 0, 4096, Access.REMOTE_READ));
            }
            List<Handle> open = new ArrayList<>(all);
            while (!open.isEmpty()) {
                Collections.shuffle(open, random);
                assertThat(open.removeIf(Closing::closes)).as("one of %s", open).isTrue();
            }
            all.forEach(Handle::close);
        }
    }

    private static boolean closes(Handle handle) {
        try {
            handle.close();
            return true;
        } catch (WeftException refusal) {
            assertThat(refusal.code()).isEqualTo(ErrorCode.BUSY);
            return false;
        }
    }

    @Check
    void useAfterCloseThrows() {
        Endpoint endpoint = near.endpoint;
        endpoint.close();
        ByteBuffer buffer = ByteBuffer.allocateDirect(8);
        assertRefused(ErrorCode.CLOSED, () -> endpoint.send(buffer, 0, 8, near.peer, 1));
        assertRefused(ErrorCode.CLOSED, () -> endpoint.inject(buffer, 0, 0, near.peer));
        assertRefused(ErrorCode.CLOSED, () -> endpoint.receive(buffer, 0, 8, ANY, 1));
        assertRefused(ErrorCode.CLOSED, () -> endpoint.cancel(1));
        assertRefused(ErrorCode.CLOSED, () -> endpoint.await(Duration.ZERO));

        Node gone = new Node(near.subject, near.hints);
        Completions batch = gone.queue.newBatch(1);
        Counter counter = gone.counter();
        gone.close();
        assertRefused(ErrorCode.CLOSED, () -> gone.queue.poll(batch));
        assertRefused(ErrorCode.CLOSED, gone.events::poll);
        assertRefused(ErrorCode.CLOSED, counter::value);
        assertRefused(ErrorCode.CLOSED, () -> gone.addresses.lookup(0));
        assertRefused(ErrorCode.CLOSED, () -> gone.domain.allocate(8));
        assertRefused(ErrorCode.CLOSED, () -> gone.domain.register(buffer, 0, 8, Access.REMOTE_READ));
    }

    @Check
    void pendingOperationsAreCancelled() {
        Counter never = near.counter();
        long receive = near.expect(8);
        long send = near.post(near.sending(8, 1).after(never, 1));
        near.endpoint.close();
        near.failed(receive, ErrorCode.CANCELED);
        near.failed(send, ErrorCode.CANCELED);
    }

    @Check(except = DATAGRAM)
    void completedAndInjectedSendsSurviveTheClose() {
        int count = 50;
        int size = Math.min(64, near.limits().injectSize());
        long[] contexts = far.call(n -> n.expectAll(count + 1, 5000));
        near.ok(near.send(5000, count));
        Block message = near.block(size);
        for (int i = 0; i < count; i++) {
            message.fill(i);
            near.retry(() -> near.endpoint.inject(message.buffer(), message.offset(), size, near.peer));
        }
        near.endpoint.close();
        far.run(n -> {
            n.received(contexts[0], 5000, count);
            IntStream.range(0, count).forEach(i -> n.received(contexts[i + 1], size, i));
        });
    }

    @Check(paired = false)
    void aWaitInProgressThrows() {
        for (Waitable waitable :
                List.of(near.domain.openCompletionQueue(), near.domain.openEventQueue(), near.domain.openCounter())) {
            assertWaitThrows(waitable, waitable::await);
        }
        WaitSet set = near.domain.fabric().openWaitSet();
        assertWaitThrows(set, set::await);
    }

    private static void assertWaitThrows(Handle handle, Deadline.Wait<?> wait) {
        var sleeper = Background.blocked(
                Executors.callable(() -> assertRefused(ErrorCode.CLOSED, () -> wait.upTo(PATIENCE.multipliedBy(2)))));
        handle.close();
        sleeper.join();
    }

    @Check(settings = "close.linger=50ms")
    void closeDuringCallsCompletesEachAcceptedOperationOnce() {
        Endpoint endpoint = near.endpoint;
        int size = Math.min(20_000, near.limits().messageSize());
        ByteBuffer buffer = ByteBuffer.allocateDirect(size);
        boolean cancels = near.has(Capability.CANCEL);
        AtomicLong accepted = new AtomicLong();
        ThrowingCallable calls = () -> {
            while (true) {
                long next = accepted.get() + 1;
                if (next > 100) {
                    endpoint.peers();
                    if (cancels) {
                        endpoint.cancel(-1);
                    }
                    LockSupport.parkNanos(1000);
                } else if (next % 2 == 0
                        ? endpoint.receive(buffer, 0, size, ANY, next)
                        : endpoint.send(buffer, 0, size, near.peer, next)) {
                    accepted.incrementAndGet();
                }
            }
        };
        var caller = new Background<>(Executors.callable(() -> assertRefused(ErrorCode.CLOSED, calls)));
        Await.until("some posts", () -> accepted.get() >= 10);
        near.closeEndpoint();
        caller.join();
        for (long context = 1; context <= accepted.get(); context++) {
            near.done(context);
        }
    }

    @Check(paired = false)
    void aBufferKeptPastCloseReadsAsZeros() {
        Allocation allocation = near.domain.allocate(100_000);
        ByteBuffer buffer = allocation.buffer();
        ByteBuffer zeros = ByteBuffer.allocate(100_000);
        assertThat(allocation.buffer()).isSameAs(buffer);
        assertThat(buffer.isDirect()).isTrue();
        assertThat(buffer.mismatch(zeros)).isEqualTo(-1);
        new Block(buffer, 0, 100_000).fill(1);
        allocation.close();
        assertThat(buffer.mismatch(zeros)).isEqualTo(-1);
        buffer.putLong(99_000, 7);
    }

    @Check(paired = false, settings = "memory.limit=16m")
    void allocationStopsAtItsLimit() {
        assertRefused(ErrorCode.LIMIT, () -> near.domain.allocate(17 << 20));
        for (int i = 0; i < 3; i++) {
            near.domain.allocate(10 << 20).close();
        }
    }

    @Check(except = DATAGRAM)
    void memoryFreedUnderAnOperationCrashesNobody() {
        int size = Math.min(1 << 20, near.limits().messageSize());
        long send = near.post(near.sending(near.block(Memory.ALLOCATED, size).fill(1)));
        closes(near.last(Allocation.class));
        far.run(n -> {
            long context = n.expect(n.block(Memory.ALLOCATED, size), n.op.receive(ANY));
            closes(n.last(Allocation.class));
            n.done(context);
        });
        near.done(send);
    }

    @Check(except = DATAGRAM)
    void memoryAllocatedAgainIsSentFresh() {
        int size = 200_000;
        for (int seed = 0; seed < 4; seed++) {
            long context = near.expect(size);
            int fresh = seed;
            far.run(n -> {
                n.complete(n.sending(n.block(Memory.ALLOCATED, size).fill(fresh)));
                n.last(Allocation.class).close();
            });
            near.received(context, size, fresh);
        }
    }

    @Check(paired = false)
    void closedEndpointsLeaveNoDescriptors() {
        int rounds = 5;
        talkAndClose();
        int before = ThisProcess.descriptors().size();
        for (int i = 0; i < rounds; i++) {
            talkAndClose();
        }
        Await.until("descriptors to be closed", () -> ThisProcess.descriptors().size() < before + rounds);
    }

    private void talkAndClose() {
        try (Node server = new Node(near.subject, near.hints)) {
            Node client = server.companion();
            if (near.info.type() == CONNECTED) {
                client.connect(server.listen());
                server.accept();
            } else {
                client.openTo(server.open());
            }
            int size = Math.min(100_000, near.limits().messageSize());
            long context = server.expect(size);
            Block message = client.block(Memory.ALLOCATED, size).fill(1);
            client.complete(client.sending(message));
            server.received(context, size, 1);
        }
    }
}
