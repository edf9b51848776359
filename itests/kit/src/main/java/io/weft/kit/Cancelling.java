package io.weft.kit;

import static io.weft.api.Capability.CANCEL;
import static io.weft.api.Capability.DIRECTED_RECEIVE;
import static io.weft.api.Capability.TAGGED;
import static io.weft.api.EndpointType.DATAGRAM;
import static io.weft.testing.Refusals.assertAccepted;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.CompletionFlags;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.ErrorCode;
import io.weft.testing.Deadline;
import io.weft.testing.Done;
import java.util.SplittableRandom;
import java.util.concurrent.Future;

/** Cancelling a receive: the steps of libfabric's {@code recv_cancel} test, and the rules of its manual. */
final class Cancelling extends Chapter {
    @Check(
            except = DATAGRAM,
            needs = {CANCEL, TAGGED})
    void aCancelledReceiveFailsAndItsMessageWaitsForTheNext() {
        long c = near.expect(64, 0xC);
        long a = near.expect(64, 0xA);
        assertThat(near.endpoint.cancel(c)).isTrue();

        Completions batch = near.queue.newBatch(4);
        int polled = new Deadline("the error").await(time -> near.queue.poll(batch, time));
        assertThat(polled).isEqualTo(CompletionQueue.ERROR_AVAILABLE);
        assertThat(near.queue.poll(batch))
                .as("poll, until the error is read")
                .isEqualTo(CompletionQueue.ERROR_AVAILABLE);
        Done error = near.next().assertCode(ErrorCode.CANCELED).assertLength(0);
        error.assertFlags(CompletionFlags.RECEIVE | CompletionFlags.TAGGED);
        assertThat(error.context()).isEqualTo(c);
        assertThat(error.tag()).isEqualTo(0xC);
        assertThat(near.queue.readError()).isNull();

        far.run(n -> {
            n.send(64, 0xA, 0xA);
            n.send(64, 0xC, 0xC);
            n.settle();
        });
        assertThat(near.received(a, 64, 0xA).tag()).isEqualTo(0xA);
        assertThat(near.results.unclaimed()).isEmpty();

        Block again = near.block(64);
        assertAccepted(near.endpoint.receiveTagged(again.buffer(), again.offset(), 64, ANY, 0xC, 0, c));
        assertThat(near.ok(c).assertLength(64).tag()).isEqualTo(0xC);
        again.assertHolds(0xC);
        near.target(c).assertBlank();
    }

    @Check(needs = CANCEL)
    void anUntaggedReceiveLeavesTheQueue() {
        long first = near.expect(8);
        long second = near.expect(8);
        long third = near.expect(8);
        near.cancel(second).assertFlags(CompletionFlags.RECEIVE);
        arrives(first, 8, 1);
        arrives(third, 8, 2);
        near.target(second).assertBlank();
    }

    @Check(needs = {CANCEL, DIRECTED_RECEIVE})
    void aDirectedReceiveCanBeCancelled() {
        for (boolean tagged : new boolean[] {near.has(TAGGED), near.deviates(Deviation.DIRECTED_NEEDS_TAG)}) {
            near.cancel(near.expect(near.block(8), tagIf(tagged, near.op.receive(near.peer))));
        }
        exchange();
    }

    @Check(needs = CANCEL)
    void anUnknownOrFinishedOperationIsLeftAlone() {
        assertThat(near.endpoint.cancel(12_345)).isFalse();
        long context = near.expect(8);
        far.run(n -> n.send(8, 1));
        assertThat(new Deadline("the message").await(near.queue::await)).isTrue();
        assertThat(near.endpoint.cancel(context)).isFalse();
        near.received(context, 8, 1);
    }

    @Check(needs = CANCEL)
    void ofSeveralWithOneContextExactlyOneIsCancelled() {
        near.expectAs(7, near.block(8));
        near.expectAs(7, near.block(8));
        near.cancel(7);
        far.run(n -> n.send(8, 1));
        near.ok(7).assertLength(8);
        assertThat(near.endpoint.cancel(7)).isFalse();
    }

    @Check(needs = CANCEL)
    void aSilentReceiveStillReportsItsCancellation() {
        near.cancel(near.expect(near.block(8), near.op.receive(ANY).silent()));
    }

    @Check(
            except = DATAGRAM,
            needs = {CANCEL, TAGGED})
    void racesWithArrival() {
        int rounds = 150;
        int[] sizes = {8, 9000, 100_000};
        Future<?> sender = far.start(n -> {
            for (int i = 0; i < rounds; i++) {
                n.ok(n.expect(0, -1));
                n.ok(n.send(sizes[i % sizes.length], i, i));
            }
        });
        SplittableRandom random = new SplittableRandom(seed);
        for (int i = 0; i < rounds; i++) {
            int size = sizes[i % sizes.length];
            long context = near.expect(size, i);
            near.send(0, 0, -1);
            // From no delay to more than a round trip, so that each side wins some rounds.
            long end = System.nanoTime() + random.nextLong(1L << random.nextInt(10, 21));
            while (System.nanoTime() - end < 0) {
                near.results.drain();
            }
            boolean cancelled = near.endpoint.cancel(context);
            Done done = near.done(context);
            if (done.code() == null) {
                // A foreign library may accept a cancel that then loses the race.
                assertThat(cancelled && !near.deviates(Deviation.FOREIGN_MATCHING))
                        .as("cancel said yes, and the receive succeeded")
                        .isFalse();
                near.target(context).assertHolds(i);
            } else {
                done.assertCode(ErrorCode.CANCELED);
                assertThat(cancelled).as("what cancel said").isTrue();
                near.received(near.expect(size, i), size, i);
                near.target(context).assertBlank();
            }
        }
        Side.join(sender);
    }
}
