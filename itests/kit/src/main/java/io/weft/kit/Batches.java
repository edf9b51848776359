package io.weft.kit;

import static io.weft.api.Capability.TAGGED;
import static io.weft.api.EndpointType.DATAGRAM;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.CompletionFlags;
import io.weft.api.Counter;
import io.weft.api.EndpointOptions.Counted;
import io.weft.api.ErrorCode;
import io.weft.api.Operation;
import io.weft.testing.Deadline;
import io.weft.testing.Done;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Operations that are posted many at a time behave as they do one by one, however they travel. */
final class Batches extends Chapter {
    private static final int BATCH = 100;
    private static final int SMALL = 8;
    private static final int MOST_FLOODED = 1_000_000;

    /** Posts them all, each under its index as the context. */
    private static void postAll(Node node, int count, IntFunction<Operation> operation) {
        Operation[] batch = IntStream.range(0, count)
                .mapToObj(i -> operation.apply(i).context(i))
                .toArray(Operation[]::new);
        int[] posted = {0};
        node.retry(() -> (posted[0] += node.endpoint.post(batch, posted[0], count - posted[0])) == count);
    }

    private static Operation send(Node node, Block block) {
        return block.addTo(new Operation().send(node.peer));
    }

    /** Slots of one block, which touch each other if the messages fill them. */
    private static Block slot(Block all, int index) {
        return all.part(index * SMALL, SMALL);
    }

    @Check(except = DATAGRAM)
    void adjacentMessagesFillAdjacentReceives() {
        warmUp();
        for (Memory memory : Memory.values()) {
            Block target = near.block(memory, BATCH * SMALL);
            postAll(near, BATCH, i -> slot(target, i).addTo(new Operation().receive(ANY)));
            far.run(n -> {
                Block source = n.block(memory, BATCH * SMALL).fill(1);
                postAll(n, BATCH, i -> send(n, slot(source, i)));
                for (int i = 0; i < BATCH; i++) {
                    n.ok(i).assertFlags(CompletionFlags.SEND).assertLength(SMALL);
                }
            });
            for (int i = 0; i < BATCH; i++) {
                Done done = near.ok(i).assertFlags(CompletionFlags.RECEIVE).assertLength(SMALL);
                assertThat(done.offset()).isEqualTo(slot(target, i).offset());
            }
            target.assertHoldsAlone(1);
        }
    }

    @Check(except = DATAGRAM, needs = TAGGED)
    void eachMessageKeepsItsOwnTagAndSize() {
        SplittableRandom random = new SplittableRandom(seed);
        int[] sizes = IntStream.generate(() -> random.nextInt(random.nextInt(10) == 0 ? 1000 : 200))
                .limit(BATCH)
                .toArray();
        exchange();
        // The first third finds its receives in order, the second out of order, and the last has to wait.
        int third = BATCH / 3;
        long[] contexts = new long[BATCH];
        IntStream.range(0, third).forEach(i -> contexts[i] = near.expect(sizes[i] + i % 2, i));
        IntStream.range(0, third).map(i -> 2 * third - 1 - i).forEach(i -> contexts[i] = near.expect(sizes[i], i));
        far.run(n -> postAll(
                n,
                BATCH,
                i -> send(n, n.block(Memory.values()[i % 2], sizes[i]).fill(i)).tag(i)));
        awaitArrivals();
        IntStream.range(2 * third, BATCH).forEach(i -> contexts[i] = near.expect(sizes[i], i));
        for (int i = 0; i < BATCH; i++) {
            assertThat(near.received(contexts[i], sizes[i], i).tag()).isEqualTo(i);
        }
        far.run(n -> IntStream.range(0, BATCH).forEach(i -> n.ok(i).assertLength(sizes[i])));
    }

    @Check(except = DATAGRAM, needs = TAGGED)
    void aShortReceiveAmidABatchFailsAlone() {
        exchange();
        long[] contexts = IntStream.range(0, 9)
                .mapToLong(i -> near.expect(i == 4 ? SMALL / 2 : SMALL, 1))
                .toArray();
        far.run(n -> postAll(
                n,
                contexts.length,
                i -> send(n, n.block(SMALL).fill(i)).tag(1).inject().silent()));
        for (int i = 0; i < contexts.length; i++) {
            if (i == 4) {
                near.failed(contexts[i], ErrorCode.TRUNCATED);
            } else {
                near.received(contexts[i], SMALL, i);
            }
        }
    }

    @Check(except = DATAGRAM, paired = false)
    void countersCountEachMessageOfABatch() {
        Binding counting = Counting.counting(Counted.SEND, Counted.RECEIVE);
        pair(counting, counting);
        exchange();
        Block target = near.block(BATCH * SMALL);
        postAll(near, BATCH, i -> slot(target, i).addTo(new Operation().receive(ANY)));
        far.run(n -> postAll(n, BATCH, i -> send(n, n.block(SMALL)).silent()));
        IntStream.range(0, BATCH).forEach(near::ok);
        far.run(n -> Counting.assertReaches(n.last(Counter.class), BATCH + 2));
        near.settle();
        assertThat(near.last(Counter.class).value()).isEqualTo(BATCH + 2);
    }

    @Check(except = DATAGRAM, settings = "unexpected.peer.limit=100k")
    void batchesThatAreHeldBackArriveInOrder() {
        exchange();
        int count = flood();
        far.run(n -> {
            for (int first = 0; first < count; first += BATCH) {
                int messages = Math.min(BATCH, count - first);
                Block target = n.block(messages * SMALL);
                postAll(n, messages, i -> slot(target, i).addTo(new Operation().receive(ANY)));
                for (int i = 0; i < messages; i++) {
                    n.ok(i).assertLength(SMALL);
                    slot(target, i).assertHolds(1, first + i);
                }
            }
        });
        assertEachEndedOnce(count);
    }

    @Check(except = DATAGRAM, settings = "unexpected.peer.limit=100k close.linger=10ms")
    void aCloseEndsEachPendingMessageOfABatch() {
        exchange();
        int count = flood();
        near.closeEndpoint();
        assertEachEndedOnce(count);
    }

    /** Sends batches, numbered by their contexts, until it has been refused for a while. Returns how many messages. */
    private int flood() {
        near.settle();
        // Messages overlap in one buffer, which stays unchanged while they are pending.
        Block noise = near.block(MOST_FLOODED + BATCH + SMALL).fill(1);
        int most = near.deviates(Deviation.FOREIGN_MATCHING) ? 5 * BATCH : MOST_FLOODED;
        Operation[] batch = new Operation[BATCH];
        int count = 0;
        while (count < most) {
            int first = count;
            Arrays.setAll(batch, i -> send(near, noise.part(first + i, SMALL)).context(first + i));
            int accepted = near.endpoint.post(batch, 0, BATCH);
            count += accepted;
            if (accepted == 0 && !Deadline.briefly(GLANCE.multipliedBy(5), near.endpoint::await)) {
                break;
            }
        }
        return count;
    }

    private void assertEachEndedOnce(int count) {
        long[] ended =
                LongStream.generate(() -> near.next().context()).limit(count).toArray();
        Arrays.sort(ended);
        assertThat(Arrays.mismatch(ended, LongStream.range(0, count).toArray()))
                .as("the first of %d sends that did not end once", count)
                .isEqualTo(-1);
    }
}
