package io.weft.kit;

import static io.weft.api.Capability.REMOTE_DATA;
import static io.weft.api.Capability.TAGGED;
import static io.weft.api.EndpointType.CONNECTED;
import static io.weft.api.EndpointType.DATAGRAM;
import static io.weft.testing.Refusals.assertAccepted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.weft.api.CompletionFlags;
import io.weft.api.Endpoint;
import io.weft.api.Operation;
import io.weft.testing.Await;
import io.weft.testing.Done;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** Messages of every size, from and to every kind of memory, in every form of post. */
final class Messages extends Chapter {
    @Check
    void everySizeArrives(Memory memory) {
        everySize(memory, memory, sizes());
    }

    @Check
    void theTwoSidesMayUseDifferentMemory() {
        for (Memory from : Memory.values()) {
            for (Memory to : EnumSet.complementOf(EnumSet.of(from))) {
                everySize(from, to, fewSizes());
            }
        }
    }

    private void everySize(Memory from, Memory to, int[] sizes) {
        int most = near.limits().messageSize();
        for (int size : sizes) {
            long context = far.call(n -> n.expect(n.block(to, Math.min(size + 3, most)), n.op.receive(ANY)));
            Block message = near.block(from, size).fill(size);
            near.complete(near.sending(message))
                    .assertFlags(CompletionFlags.SEND)
                    .assertLength(size);
            message.assertHoldsAlone(size);
            // The buffer is ours again, whether or not the message has arrived.
            message.fill(-1);
            far.run(n -> n.received(context, size, size).assertFlags(CompletionFlags.RECEIVE));
        }
    }

    @Check(except = DATAGRAM)
    void everySizeWaitsForItsReceive() {
        int[] sizes = sizes();
        far.run(n -> {
            for (int i = 0; i < sizes.length; i++) {
                n.post(n.sending(n.block(Memory.values()[i % 3], sizes[i]).fill(i)));
            }
        });
        near.results.assertQuietFor(GLANCE);
        for (int i = 0; i < sizes.length; i++) {
            near.received(near.expect(sizes[i]), sizes[i], i);
        }
    }

    @Check(except = DATAGRAM)
    void mixedSizesKeepTheirOrder() {
        int[] sizes = {8, 70_000, 0, 300, 16_385, 1, 200_000, 9000, 64};
        Future<?> sender = far.start(n -> Traffic.send(n, 0, 600, sizes));
        Traffic.receive(near, 600, sizes);
        Side.join(sender);
    }

    @Check(except = DATAGRAM)
    void bothSidesMaySendFirst() {
        int[] sizes = fewSizes();
        Side.Action talk = n -> {
            IntStream.of(sizes).forEach(size -> n.send(size, size));
            IntStream.of(sizes).forEach(size -> n.received(n.expect(size), size, size));
        };
        Future<?> other = far.start(talk);
        assertThat(catchThrowable(() -> talk.on(near))).isNull();
        Side.join(other);
    }

    @Check(except = CONNECTED)
    void anEndpointCanSendToItself() {
        near.meet(near.address());
        for (int size : fewSizes()) {
            long context = near.expect(size);
            near.send(size, 3);
            near.received(context, size, 3);
        }
    }

    @Check
    void theShortFormsCarryAnyContext() {
        Block target = near.block(40);
        near.expectAs(Long.MIN_VALUE, target);
        far.run(n -> {
            Block message = n.block(Memory.HEAP, 40).fill(1);
            assertAccepted(n.endpoint.send(message.buffer().asReadOnlyBuffer(), message.offset(), 40, n.peer, -1));
            assertThat(n.ok(-1).peer()).isEqualTo(n.peer);
        });
        assertThat(near.ok(Long.MIN_VALUE).assertLength(40).offset()).isEqualTo(target.offset());
        target.assertHolds(1);
    }

    @Check
    void aMessageMayHaveNoBuffer() {
        long context = near.post(near.op.receive(ANY));
        far.run(n -> n.post(n.op.send(n.peer)));
        near.ok(context).assertLength(0);
    }

    @Check
    void vectorsGatherAndScatter() {
        int segments = near.limits().segments();
        for (int size : fewSizes()) {
            long cuts = seed + size;
            Scatter target = Scatter.blank(near, size, segments, cuts);
            long context = near.post(target.addTo(near.op.receive(ANY)));
            far.run(n ->
                    n.post(Scatter.blank(n, size, segments, cuts + 1).fill(size).addTo(n.op.send(n.peer))));
            near.ok(context).assertLength(size);
            target.assertHolds(size);
        }
    }

    @Check
    void aBatchIsPostedInOrder() {
        int count = 20;
        long[] contexts = far.call(n -> n.expectAll(count, 100));
        Operation[] batch = new Operation[count + 2];
        for (int i = 0; i < count; i++) {
            Block message = near.block(10 + i).fill(i);
            batch[i + 1] = message.addTo(new Operation().send(near.peer)).context(i + 1);
        }
        assertThat(near.endpoint.post(batch, 1, count)).isEqualTo(count);
        IntStream.range(0, count).forEach(i -> near.ok(i + 1));
        far.run(n -> {
            List<Integer> lengths = new ArrayList<>();
            for (long context : contexts) {
                int length = n.ok(context).length();
                n.target(context).part(0, length).assertHolds(length - 10);
                lengths.add(length);
            }
            if (n.info.type() != DATAGRAM) {
                assertThat(lengths).doesNotHaveDuplicates().isSorted();
            }
        });
    }

    @Check
    void misuseEndsABatchWithoutLosingTheCount() {
        long context = far.call(n -> n.expect(8));
        Block block = near.block(8).fill(1);
        Operation[] batch = {
            block.addTo(new Operation().send(near.peer)).context(1),
            new Operation().send(near.peer).buffer(block.buffer(), 0, 1000).context(2),
            block.addTo(new Operation().send(near.peer)).context(3)
        };
        assertThat(near.endpoint.post(batch, 0, 3)).isEqualTo(1);
        assertThatThrownBy(() -> near.endpoint.post(batch, 1, 2)).isInstanceOf(IndexOutOfBoundsException.class);
        near.ok(1);
        far.run(n -> n.received(context, 8, 1));
    }

    @Check
    void injectFreesTheBufferAndMakesNoCompletion() {
        for (int size : new int[] {0, near.limits().injectSize()}) {
            long context = far.call(n -> n.expect(size));
            Block message = near.block(Memory.HEAP, size).fill(1);
            near.retry(() -> near.endpoint.inject(message.buffer(), message.offset(), size, near.peer));
            message.fill(2);
            far.run(n -> n.received(context, size, 1));
        }
        near.results.assertQuietFor(GLANCE);
    }

    @Check(except = DATAGRAM, needs = TAGGED)
    void aBurstOfInjectsReusesOneBuffer() {
        int size = near.limits().injectSize();
        int count = 1500;
        Future<?> receiver = far.start(n -> {
            Block block = n.block(size);
            for (int i = 0; i < count; i++) {
                n.received(n.expect(block, n.op.receive(ANY).tag(9)), size, i);
            }
        });
        Block message = near.block(size);
        for (int i = 0; i < count; i++) {

            message.fill(i);
            near.retry(() -> near.endpoint.injectTagged(message.buffer(), message.offset(), size, near.peer, 9));
        }
        Side.join(receiver);
    }

    @Check
    void theInjectModifierStillCompletes() {
        int size = near.limits().injectSize();
        long context = far.call(n -> n.expect(size));
        Block message = near.block(size).fill(1);
        long send = near.post(near.sending(message).inject());
        message.fill(2);
        near.ok(send);
        far.run(n -> n.received(context, size, 1));
    }

    @Check(needs = REMOTE_DATA)
    void remoteDataReachesTheCompletion() {
        long data = 0x8877_6655_f433_2211L;
        long mask = -1L >>> (Long.SIZE - Byte.SIZE * near.limits().remoteDataSize());
        for (int size : fewSizes()) {
            long context = near.expect(size);
            far.run(n -> n.post(n.sending(size, 1).data(data)));
            Done done =
                    near.received(context, size, 1).assertFlags(CompletionFlags.RECEIVE | CompletionFlags.REMOTE_DATA);
            assertThat(done.data() & mask).isEqualTo(data & mask);
        }
        arrives(8, 2).assertFlags(CompletionFlags.RECEIVE);
    }

    @Check
    void misuseThrowsAndPostsNothing() {
        Endpoint endpoint = near.endpoint;
        ByteBuffer buffer = ByteBuffer.allocateDirect(1024);
        for (int[] range : new int[][] {{-1, 8}, {0, -1}, {1020, 8}, {8, Integer.MAX_VALUE}}) {
            assertThatThrownBy(() -> endpoint.send(buffer, range[0], range[1], near.peer, 1))
                    .isInstanceOfAny(IndexOutOfBoundsException.class, IllegalArgumentException.class);
            assertThatThrownBy(() -> endpoint.receive(buffer, range[0], range[1], ANY, 1))
                    .isInstanceOfAny(IndexOutOfBoundsException.class, IllegalArgumentException.class);
        }
        assertMisuse(() -> endpoint.receive(buffer.asReadOnlyBuffer(), 0, 8, ANY, 1));
        assertMisuse(() -> endpoint.inject(buffer, 0, near.limits().injectSize() + 1, near.peer));
        int most = near.limits().messageSize();
        if (most <= Block.LARGEST) {
            assertMisuse(() -> endpoint.send(ByteBuffer.allocate(most + 1), 0, most + 1, near.peer, 1));
        }
        if (near.info.type() != CONNECTED) {
            assertMisuse(() -> endpoint.send(buffer, 0, 8, 987_654, 1));
            assertMisuse(() -> endpoint.send(buffer, 0, 8, ANY, 1));
        }
        exchange();
    }

    @Check(except = DATAGRAM)
    void threadsShareAnEndpoint() {
        int threads = 3;
        int each = 200;
        Future<?> receiver = far.start(n -> {
            int[] next = new int[threads];
            Block block = n.block(8);
            for (int i = 0; i < threads * each; i++) {
                n.complete(n.receiving(block));
                int thread = block.buffer().getInt(block.offset());
                assertThat(block.buffer().getInt(block.offset() + 4)).isEqualTo(next[thread]++);
            }
        });
        List<Background<Object>> senders = IntStream.range(0, threads)
                .mapToObj(thread -> new Background<>(() -> {
                    for (int i = 0; i < each; i++) {
                        ByteBuffer message =
                                ByteBuffer.allocate(8).putInt(0, thread).putInt(4, i);
                        long context = (long) thread * each + i + 1;
                        Await.until("room to send", () -> near.endpoint.send(message, 0, 8, near.peer, context));
                    }
                    return null;
                }))
                .toList();
        IntStream.rangeClosed(1, threads * each).forEach(near::ok);
        senders.forEach(Background::join);
        Side.join(receiver);
    }
}
