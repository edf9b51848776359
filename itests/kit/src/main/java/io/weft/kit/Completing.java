package io.weft.kit;

import static io.weft.api.Capability.COMPLETION_LEVELS;
import static io.weft.api.Capability.TAGGED;
import static io.weft.api.EndpointType.DATAGRAM;
import static io.weft.testing.Refusals.assertAccepted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.CompletionFlags;
import io.weft.api.CompletionLevel;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.ErrorCode;
import io.weft.api.Operation;
import io.weft.testing.Deadline;
import io.weft.testing.Done;
import io.weft.testing.Results;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** When, where and whether operations complete, and the back-pressure when there is no room. */
final class Completing extends Chapter {
    @Check
    void silentOperationsMakeNoCompletion() {
        long[] contexts =
                far.call(n -> new long[] {n.expect(n.block(8), n.op.receive(ANY).silent()), n.expect(8)});
        near.post(near.sending(8, 1).silent());
        near.ok(near.send(8, 1));
        far.run(n -> {
            n.received(contexts[1], 8, 1);
            n.target(contexts[0]).assertHolds(1);
        });
        near.results.assertQuietFor(GLANCE);
    }

    @Check(needs = TAGGED)
    void aSilentReceiveReportsItsError() {
        long context = near.expect(near.block(4), near.op.receive(ANY).tag(1).silent());
        far.run(n -> n.send(8, 1, 1));
        near.failed(context, ErrorCode.TRUNCATED);
    }

    @Check(except = DATAGRAM, needs = COMPLETION_LEVELS)
    void deliveryMeansTheDataIsInTheReceiveBuffer() {
        for (int size : fewSizes()) {
            long context = near.expect(size);
            far.run(n -> n.complete(n.sending(size, 1).completeAt(CompletionLevel.DELIVERY)));
            // Under the gate once, so that this thread sees what another has written.
            near.results.drain();
            near.target(context).assertHolds(1);
            near.ok(context);
        }
    }

    @Check(except = DATAGRAM, needs = COMPLETION_LEVELS)
    void deliveryWaitsForAReceive() {
        warmUp();
        near.post(near.sending(100, 1).completeAt(CompletionLevel.DELIVERY));
        if (!near.deviates(Deviation.DELIVERY_BEFORE_MATCH)) {
            near.results.assertQuietFor(GLANCE);
        }
        far.run(n -> n.received(n.expect(100), 100, 1));
    }

    @Check(except = DATAGRAM, needs = COMPLETION_LEVELS)
    void aTransmittedMessageOutlivesItsSender() {
        for (int size : fewSizes()) {
            long context = far.call(n -> n.expect(size));
            near.complete(near.sending(size, 1).completeAt(CompletionLevel.TRANSMIT));
            if (size > 1_000_000) {
                near.endpoint.close();
            }
            far.run(n -> n.received(context, size, 1));
        }
    }

    @Check(paired = false)
    void receivesMayCompleteOnAQueueOfTheirOwn() {
        CompletionQueue receives = near.own(near.domain.openCompletionQueue());
        pair(n -> n.options().withReceiveCompletions(receives), Node::options);
        near.expectAs(1, near.block(8));
        long context = far.call(n -> n.expect(8));
        near.ok(near.send(8, 1));
        far.run(n -> {
            n.received(context, 8, 1);
            n.send(8, 2);
        });
        Done received = new Results(receives, 16).next();
        assertThat(received.assertFlags(CompletionFlags.RECEIVE).context()).isEqualTo(1);
    }

    @Check(paired = false)
    void aFullQueueRefusesPostsUntilItIsRead() {
        CompletionQueue small = near.own(near.domain.openCompletionQueue(4));
        pair(n -> n.options().withCompletions(small), Node::options);
        long[] contexts = far.call(n -> n.expectAll(5, 8));
        Block message = near.block(8).fill(1);
        Operation[] batch = new Operation[6];
        Arrays.setAll(batch, i -> message.addTo(new Operation().send(near.peer)).context(i + 1));
        assertThat(near.endpoint.post(batch, 0, 6)).isEqualTo(4);
        assertThat(near.endpoint.receive(ByteBuffer.allocate(8), 0, 8, ANY, 9)).isFalse();
        assertThat(near.endpoint.post(batch[4])).isFalse();
        assertThat(Deadline.briefly(GLANCE, near.endpoint::await)).isFalse();

        Results results = new Results(small, 16);
        IntStream.rangeClosed(1, 4).forEach(context -> results.of(context).assertCode(null));
        assertThat(new Deadline("room").await(near.endpoint::await)).isTrue();
        assertAccepted(near.endpoint.post(batch[4]));
        results.of(5).assertCode(null);
        far.run(n -> Arrays.stream(contexts).forEach(context -> n.received(context, 8, 1)));
        assertThat(results.unclaimed()).isEmpty();
    }

    @Check(except = DATAGRAM, settings = "send.queue=4")
    void aShortSendQueueHoldsTheSenderBackAndLosesNothing() {
        Future<?> receiver = far.start(n -> Traffic.receive(n, 200, 50_000, 8));
        Traffic.send(near, 0, 200, 50_000, 8);
        Side.join(receiver);
    }

    @Check
    void aPollFillsNoMoreThanItsBatch() {
        long[] contexts = far.call(n -> n.expectAll(5, 0));
        for (int i = 0; i < contexts.length; i++) {
            assertAccepted(near.endpoint.post(near.op.send(near.peer).context(1)));
        }
        far.run(n -> Arrays.stream(contexts).forEach(n::ok));
        Completions batch = near.queue.newBatch(2);
        for (int seen = 0; seen < contexts.length; seen += batch.size()) {
            int count = new Deadline("a send").await(time -> near.queue.poll(batch, time));
            assertThat(count).isBetween(1, 2).isEqualTo(batch.size());
        }
        assertThat(near.queue.poll(batch)).isZero();
        assertThat(batch.size()).isZero();
        assertThatThrownBy(() -> near.queue.newBatch(0)).isInstanceOf(IllegalArgumentException.class);
    }
}
