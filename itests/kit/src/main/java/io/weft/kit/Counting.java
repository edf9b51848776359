package io.weft.kit;

import static io.weft.api.Capability.ATOMICS;
import static io.weft.api.Capability.CANCEL;
import static io.weft.api.Capability.RMA;
import static io.weft.api.Capability.RMA_EVENTS;
import static io.weft.api.EndpointType.DATAGRAM;
import static io.weft.testing.Await.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Access;
import io.weft.api.Counter;
import io.weft.api.EndpointOptions.Counted;
import io.weft.api.RegionOptions;
import io.weft.testing.Await;
import io.weft.testing.Deadline;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Counters, and operations that wait for one. */
final class Counting extends Chapter {
    static Binding counting(Counted... operations) {
        return n -> n.options().withCounter(n.counter(), operations);
    }

    static void assertReaches(Counter counter, long count) {
        assertThat(new Deadline("a count of " + count).<Boolean>await(time -> counter.await(count, time)))
                .isTrue();
        assertThat(counter.value()).isEqualTo(count);
    }

    @Check(paired = false)
    void aCounterCanBeSetAndAddedTo() throws InterruptedException {
        Counter counter = near.counter();
        assertThat(counter.value()).isZero();
        assertThat(counter.await(Duration.ZERO)).isFalse();
        counter.set(40);
        counter.add(2);
        assertThat(counter.await(Duration.ZERO)).isTrue();
        assertThat(counter.value()).isEqualTo(42);
        assertThat(counter.errors()).isZero();
        assertThat(counter.await(43, Duration.ofMillis(1))).isFalse();
        Background<Boolean> waiter = Background.blocked(() -> counter.await(43, PATIENCE.multipliedBy(2)));
        counter.add(1);
        assertThat(waiter.join()).isTrue();
    }

    @Check(paired = false)
    void countsMessagesWhetherOrNotTheyComplete() {
        pair(counting(Counted.SEND), counting(Counted.RECEIVE));
        long[] contexts = far.call(n -> {
            n.expect(n.block(8), n.op.receive(ANY).silent());
            return new long[] {n.expect(8), n.expect(8)};
        });
        near.send(8, 1);
        near.post(near.sending(8, 1).silent());
        near.retry(() -> near.endpoint.inject(ByteBuffer.allocate(0), 0, 0, near.peer));
        assertReaches(near.last(Counter.class), 3);
        far.run(n -> {
            assertReaches(n.last(Counter.class), 3);
            Arrays.stream(contexts).forEach(n::ok);
        });
    }

    @Check(paired = false, needs = CANCEL)
    void aFailureCountsAsAnErrorAndEndsTheWait() {
        pair(counting(Counted.RECEIVE), Node::options);
        Counter counter = near.last(Counter.class);
        Background<Boolean> waiter = Background.blocked(() -> counter.await(1, PATIENCE.multipliedBy(2)));
        // A wait ends at a failure that comes after its start, which a slow thread may not have reached.
        long[] failures = {0};
        Await.until("the wait to end", () -> {
            near.cancel(near.expect(8));
            failures[0]++;
            return waiter.isDone();
        });
        assertThat(waiter.join()).isFalse();
        assertThat(counter.errors()).isEqualTo(failures[0]);
        assertThat(counter.value()).isZero();
    }

    @Check(paired = false, needs = RMA)
    void countsReadsApartFromWrites() {
        Counter reads = near.counter();
        Counter writes = near.counter();
        pair(n -> n.options().withCounter(reads, Counted.READ).withCounter(writes, Counted.WRITE), Node::options);
        Remote remote = far.call(n -> n.expose(Memory.DIRECT, 8));
        near.post(near.writing(near.block(8), remote).silent());
        near.post(near.writing(near.block(8), remote));
        near.post(near.reading(near.block(8), remote).silent());
        assertReaches(writes, 2);
        assertReaches(reads, 1);
        if (near.has(ATOMICS)) {
            near.post(near.adding(remote));
            near.post(near.block(8).resultOf(near.adding(remote)));
            assertReaches(writes, 3);
            assertReaches(reads, 2);
        }
    }

    @Check(
            paired = false,
            needs = {RMA, RMA_EVENTS})
    void theTargetCountsRemoteAccesses() {
        pair(Node::options, counting(Counted.REMOTE_READ, Counted.REMOTE_WRITE));
        for (Memory memory : Memory.values()) {
            Remote remote = far.call(n -> n.expose(memory, 64));
            near.complete(near.writing(near.block(64), remote));
            near.read(remote);
        }
        far.run(n -> assertReaches(n.last(Counter.class), 2L * Memory.values().length));
    }

    @Check(needs = {RMA, RMA_EVENTS})
    void aRegionCountsTheWritesThatChangeIt() {
        Remote remote = far.call(n -> n.expose(
                Memory.ALLOCATED,
                64,
                RegionOptions.allowing(Access.REMOTE_READ, Access.REMOTE_WRITE).withCounter(n.counter())));
        near.read(remote);
        near.post(near.writing(near.block(64).fill(1), remote));
        far.run(n -> {
            assertReaches(n.last(Counter.class), 1);
            n.exposed.assertHolds(1);
        });
    }

    @Check(except = DATAGRAM)
    void triggeredSendsGoInTheOrderOfTheirThresholds() {
        Counter counter = near.counter();
        near.post(near.sending(8, 3).after(counter, 3));
        near.post(near.sending(8, 2).after(counter, 2));
        counter.add(1);
        near.send(8, 1);
        far.run(n -> n.received(n.expect(8), 8, 1));
        counter.add(2);
        near.post(near.sending(8, 4).after(counter, 3));
        far.run(n -> IntStream.rangeClosed(2, 4).forEach(i -> n.received(n.expect(8), 8, i)));
        near.settle();
    }

    @Check(paired = false)
    void anArrivalTriggersAReplyWithNoCall() {
        pair(Node::options, counting(Counted.RECEIVE));
        long request = far.call(n -> {
            Block relayed = n.block(64);
            n.post(n.sending(relayed).after(n.last(Counter.class), 1));
            return n.expect(relayed, n.op.receive(ANY));
        });
        long reply = near.expect(64);
        near.send(64, 7);
        near.received(reply, 64, 7);
        far.run(n -> n.ok(request));
    }

    @Check
    void aTriggeredOperationCanBeCancelled() {
        Counter counter = near.counter();
        long context = near.post(near.sending(8, 1).after(counter, 1));
        near.cancel(context);
        counter.add(1);
        exchange();
    }

    @Check(
            paired = false,
            needs = {RMA, CANCEL})
    void aFailureCountsTowardsATriggeredWrite() {
        pair(counting(Counted.RECEIVE), Node::options);
        Remote remote = far.call(n -> n.expose(Memory.DIRECT, 8));
        long write = near.post(near.writing(near.block(8).fill(1), remote).after(near.last(Counter.class), 1));
        long receive = near.expect(8);
        near.results.assertQuietFor(GLANCE);
        near.cancel(receive);
        near.ok(write);
        exchange();
        far.run(n -> n.exposed.assertHolds(1));
    }
}
