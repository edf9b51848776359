package io.weft.kit;

import static io.weft.api.EndpointType.DATAGRAM;
import static io.weft.api.EndpointType.RELIABLE_DATAGRAM;
import static io.weft.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.ErrorCode;
import io.weft.api.Operation;
import io.weft.testing.Deadline;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** A sender that outruns its receiver is held back, and loses nothing. */
final class Floods extends Chapter {
    static final int MESSAGE = 4096;

    /** Several times what the child's heap and direct memory could hold. */
    private static final int ENDLESS = 100_000;

    /** Credits and frames in flight may pass a limit by this much for each peer. */
    private static final long SLACK = 512 * 1024;

    @Check(except = DATAGRAM, settings = TIGHT + " close.linger=1s")
    void aFloodIsHeldBackAndDeliveredInOrder() {
        warmUp();
        int count = flood(near, 0, MESSAGE);
        assertHeldAtMost((1 << 20) + SLACK);
        if (near.info.type() == RELIABLE_DATAGRAM) {
            Node third = stranger(far.call(Node::address));
            long context = far.call(n -> n.expect(MESSAGE, 1));
            third.send(MESSAGE, 1, 1);
            far.run(n -> n.received(context, MESSAGE, 1));
        }
        far.run(n -> {
            n.settle();
            drain(n, count, 0, MESSAGE);
        });
    }

    @Check(except = DATAGRAM, settings = TIGHT + " close.linger=1s")
    void aShortMessageDoesNotOvertakeALongerOneThatIsHeldBack() {
        warmUp();
        int count = flood(near, 0, MESSAGE, 8);
        far.run(n -> {
            n.settle();
            drain(n, count, 0, MESSAGE, 8);
        });
    }

    @Check(on = RELIABLE_DATAGRAM, settings = TIGHT + " unexpected.peer.limit=2m unexpected.endpoint.limit=2m")
    void manyFloodsShareTheEndpointsLimit() {
        String target = far.call(Node::address);
        List<Node> senders = List.of(near, stranger(target), stranger(target));
        int[] counts = IntStream.range(0, senders.size())
                .map(i -> flood(senders.get(i), i + 1, MESSAGE))
                .toArray();
        assertHeldAtMost((2 << 20) + senders.size() * SLACK);
        far.run(n -> IntStream.range(0, counts.length).forEach(i -> drain(n, counts[i], i + 1, MESSAGE)));
    }

    @Check(except = DATAGRAM, settings = TIGHT)
    void aCloseWaitsForAReceiverThatHoldsItBack() {
        int count = floodUntilHeldBack();
        Background<Object> closing = Background.blocked(Executors.callable(near.endpoint::close));
        far.run(n -> drain(n, count, 0, MESSAGE));
        closing.join();
    }

    @Check(except = DATAGRAM, settings = TIGHT + " close.linger=20ms")
    void aCloseThatGivesUpThrows() {
        floodUntilHeldBack();
        assertRefused(ErrorCode.TIMED_OUT, near.endpoint::close);
        near.forgetErrors();
    }

    @Check(except = DATAGRAM, killsPeer = true, settings = TIGHT)
    void aCloseThrowsIfTheReceiverDiesMeanwhile() {
        floodUntilHeldBack();
        Background<Object> closing = Background.blocked(
                () -> assertThatThrownBy(near.endpoint::close).hasMessageContaining("may be lost"));
        far.kill();
        closing.join();
        near.forgetErrors();
    }

    private int floodUntilHeldBack() {
        skipIf(Deviation.FOREIGN_MATCHING, "Weft holds back no sender of this provider");
        exchange();
        settleBoth();
        return flood(near, 0, MESSAGE);
    }

    @Check(on = DATAGRAM, settings = TIGHT + " close.linger=1ms")
    void aFloodOfDatagramsIsHeldBackOrDropped() {
        warmUp();
        Block message = near.block(Math.min(MESSAGE, near.limits().messageSize()));
        int pending = 0;
        for (long bytes = 0; bytes < 8 << 20; bytes += message.length()) {
            if (near.endpoint.post(near.sending(message))) {
                pending++;
            } else if (!Deadline.briefly(GLANCE.multipliedBy(5), near.endpoint::await)) {
                break;
            }
        }
        assertHeldAtMost((1 << 20) + SLACK);
        near.endpoint.close();
        IntStream.range(0, pending).forEach(any -> near.next());
    }

    /** Sends, with that tag unless it is 0, until the sender has been refused for a while. Returns how many it sent. */
    static int flood(Node sender, long tag, int... sizes) {
        boolean unbounded = sender.deviates(Deviation.FOREIGN_MATCHING);
        // Messages overlap in one buffer, which stays unchanged while they are pending.
        Block noise = sender.block(MESSAGE + ENDLESS).fill(1);
        for (int count = 0; count < ENDLESS; count++) {
            Block message = noise.part(count, sizes[count % sizes.length]);
            Operation send = tagged(sender.sending(message).silent(), tag);
            while (!sender.endpoint.post(send)) {
                if (!Deadline.briefly(GLANCE.multipliedBy(5), sender.endpoint::await)) {
                    return count;
                }
            }
            if (unbounded && count == 999) {
                return count + 1;
            }
        }
        throw new AssertionError("the sender was never held back");
    }

    static void drain(Node receiver, int count, long tag, int... sizes) {
        Block block = receiver.block(MESSAGE);
        for (int i = 0; i < count; i++) {
            int size = sizes[i % sizes.length];
            receiver.complete(tagged(receiver.receiving(block), tag)).assertLength(size);
            block.part(0, size).assertHolds(1, i);
        }
    }

    private void assertHeldAtMost(long bytes) {
        long held = far.call(n -> n.endpoint.peers().stream()
                .mapToLong(peer -> peer.counters().get("unexpected.bytes"))
                .sum());
        assertThat(held).as("bytes held for messages with no receive").isLessThanOrEqualTo(bytes);
    }

    private static Operation tagged(Operation operation, long tag) {
        return tag == 0 ? operation : operation.tag(tag);
    }
}
