package io.weft.kit;

import static io.weft.api.Capability.REMOTE_DATA;
import static io.weft.api.Capability.TAGGED;
import static io.weft.api.EndpointType.DATAGRAM;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.CompletionFlags;
import io.weft.api.ErrorCode;
import io.weft.testing.Done;

/** A receive that is shorter than its message. */
final class Truncation extends Chapter {
    @Check
    void aPostedReceiveKeepsTheFirstBytesAndLearnsTheTrueLength() {
        int turn = 0;
        for (int size : fewSizes()) {
            for (int room : new int[] {size - 1, size / 3, 0}) {
                Memory memory = Memory.values()[(turn + turn++ / 3) % 3];
                long context = near.expect(near.block(memory, room), near.op.receive(ANY));
                long send = far.call(n -> n.post(n.sending(n.block(memory, size).fill(size))));
                if (near.deviates(Deviation.RAW_RECEIVES) && !near.has(TAGGED)) {
                    near.failed(context, ErrorCode.TRUNCATED);
                    near.target(context).assertAlone();
                    far.run(n -> n.done(send));
                    return;
                }
                assertTruncated(context, room, size);
                far.run(Node::settle);
            }
        }
        exchange();
    }

    @Check(except = DATAGRAM, needs = TAGGED)
    void aWaitingMessageIsTruncatedToo() {
        for (int size : new int[] {100, 9000, 20_000, 70_000}) {
            far.run(n -> n.send(size, size, 6));
            awaitArrivals();
            assertThat(assertTruncated(near.expect(size / 2, 6), size / 2, size).tag())
                    .isEqualTo(6);
        }
        exchange();
    }

    @Check(
            needs = {TAGGED, REMOTE_DATA},
            masks = true)
    void theErrorCarriesTagAndData() {
        long context = near.expect(near.block(10), near.op.receive(ANY).ignore(0xff));
        far.run(n -> n.post(n.sending(50, 50).tag(0x42).data(77)));
        Done done = assertTruncated(context, 10, 50);
        assertThat(done.tag()).isEqualTo(0x42);
        assertThat(done.data()).isEqualTo(77);
    }

    private Done assertTruncated(long context, int room, int size) {
        Done done = near.failed(context, ErrorCode.TRUNCATED).assertLength(room);
        assertThat(done.messageLength()).as("true length in %s", done).isEqualTo(size);
        assertThat(done.has(CompletionFlags.RECEIVE)).isTrue();
        near.target(context).assertHoldsAlone(size);
        return done;
    }
}
