package io.weft.kit;

import static io.weft.api.Capability.PEEK;
import static io.weft.api.EndpointType.DATAGRAM;
import static io.weft.testing.Refusals.assertAccepted;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ErrorCode;
import io.weft.api.Operation;
import io.weft.testing.Done;

/** Looking at a waiting message, setting it aside and dropping it. */
final class Peeking extends Chapter {
    private static final int[] SIZES = {0, 100, 20_000, 70_000};

    @Check(needs = PEEK)
    void findsNothingWhenNothingWaits() {
        near.failed(near.post(peek(1)), ErrorCode.NO_MESSAGE);
        long context = near.expect(8, 1);
        far.run(n -> n.send(8, 1, 1));
        near.received(context, 8, 1);
    }

    @Check(except = DATAGRAM, needs = PEEK)
    void reportsAMessageWithoutTakingIt() {
        for (int size : SIZES) {
            far.run(n -> n.send(size, 1, 0x1234));
            awaitArrivals();
            near.failed(near.post(peek(0x9999)), ErrorCode.NO_MESSAGE);
            for (int i = 0; i < 2; i++) {
                Done done = near.complete(peek(0x1200).ignore(0xff)).assertLength(size);
                assertThat(done.tag()).isEqualTo(0x1234);
            }
            near.received(near.expect(size, 0x1234), size, 1);
        }
    }

    @Check(except = DATAGRAM, needs = PEEK)
    void aClaimedMessageGoesOnlyToItsClaim() {
        for (int size : SIZES) {
            long claim = claimFirstOfTwo(size);
            near.received(near.expect(8, 5), 8, 2);
            Block target = near.block(size);
            assertAccepted(
                    near.endpoint.post(near.receiving(target).tag(5).claim().context(claim)));
            near.ok(claim).assertLength(size);
            target.assertHolds(1);
        }
    }

    @Check(except = DATAGRAM, needs = PEEK)
    void aClaimedMessageCanBeDiscarded() {
        for (int size : SIZES) {
            long claim = claimFirstOfTwo(size);
            assertAccepted(near.endpoint.post(
                    near.op.receive(ANY).tag(5).claim().discard().context(claim)));
            near.ok(claim).assertLength(size);
            near.received(near.expect(8, 5), 8, 2);
        }
    }

    @Check(except = DATAGRAM, needs = PEEK)
    void aPeekCanDiscard() {
        for (int size : SIZES) {
            sendTwo(size);
            near.complete(peek(5).discard()).assertLength(size);
            near.received(near.expect(8, 5), 8, 2);
        }
    }

    @Check(needs = PEEK)
    void aClaimNeedsItsPeek() {
        assertMisuse(() -> near.endpoint.post(near.op.receive(ANY).claim().context(99)));
    }

    private Operation peek(long tag) {
        return near.op.receive(ANY).tag(tag).peek();
    }

    private void sendTwo(int firstSize) {
        far.run(n -> {
            n.send(firstSize, 1, 5);
            n.send(8, 2, 5);
        });
        awaitArrivals();
    }

    private long claimFirstOfTwo(int size) {
        sendTwo(size);
        return near.complete(peek(5).claim()).assertLength(size).context();
    }
}
