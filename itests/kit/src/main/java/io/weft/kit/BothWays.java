package io.weft.kit;

import static io.weft.api.Capability.ATOMICS;
import static io.weft.api.Capability.COMPLETION_LEVELS;
import static io.weft.api.Capability.RMA;
import static io.weft.api.Capability.TAGGED;
import static io.weft.api.EndpointType.RELIABLE_DATAGRAM;
import static io.weft.testing.Await.PATIENCE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Endpoint;
import io.weft.kit.trials.Noise;
import io.weft.kit.trials.Partner;
import io.weft.kit.trials.Trials;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.concurrent.Future;

/** The checks of {@code weft check}, in which both sides do the same at once. */
final class BothWays extends Chapter {
    private static final int BRIEF = 20_000;

    private interface Round extends Serializable {
        void run(Trials trials) throws InterruptedException;
    }

    @Check(on = RELIABLE_DATAGRAM, needs = TAGGED)
    void messagesCrossAndOneThatIsTooLongFailsAlone() throws InterruptedException {
        messages(BRIEF);
    }

    @Check(on = RELIABLE_DATAGRAM, needs = TAGGED, full = true)
    void messagesOfEverySizeCross() throws InterruptedException {
        messages(Noise.LARGEST);
    }

    private void messages(int longest) throws InterruptedException {
        onBothSides(longest, trials -> {
            trials.messages(0);
            trials.truncation();
        });
    }

    @Check(
            on = RELIABLE_DATAGRAM,
            needs = {TAGGED, RMA, COMPLETION_LEVELS})
    void accessesCross() throws InterruptedException {
        onBothSides(BRIEF, trials -> trials.accesses(0));
    }

    @Check(
            on = RELIABLE_DATAGRAM,
            needs = {TAGGED, RMA, COMPLETION_LEVELS},
            full = true)
    void accessesOfEverySizeCross() throws InterruptedException {
        onBothSides(Noise.LARGEST, trials -> trials.accesses(0));
    }

    @Check(
            on = RELIABLE_DATAGRAM,
            needs = {TAGGED, RMA, ATOMICS})
    void sumsCross() throws InterruptedException {
        onBothSides(BRIEF, trials -> trials.atomics(0));
    }

    @Check(
            on = RELIABLE_DATAGRAM,
            needs = {TAGGED, RMA})
    void refusedReadsCross() throws InterruptedException {
        skipIf(Deviation.NO_ERROR_FRAME, "a refusal may end the connection");
        skipIf(Deviation.SILENT_REFUSAL, "a refusal has no answer");
        skipIf(Deviation.UNREPORTED_REFUSAL, "a refusal is not reported");
        onBothSides(BRIEF, Trials::refusal);
    }

    private void onBothSides(int longest, Round round) throws InterruptedException {
        Future<?> other = far.start(n -> play(n, false, longest, round));
        play(near, true, longest, round);
        Side.join(other);
    }

    private static void play(Node node, boolean leads, int longest, Round round) throws InterruptedException {
        Trials trials = new Trials(new Pairing(node), leads, longest);
        round.run(trials);
        trials.agree();
    }

    private record Pairing(Node node) implements Partner {
        private static final int LONGEST_LINE = 1000;

        @Override
        public Endpoint endpoint() {
            return node.endpoint;
        }

        @Override
        public long peer() {
            return node.peer;
        }

        @Override
        public long tag() {
            return 1;
        }

        @Override
        public ByteBuffer allocate(int size) {
            return node.own(node.domain.allocate(size)).buffer();
        }

        @Override
        public String trade(String line) {
            byte[] ours = line.getBytes(UTF_8);
            Block theirs = node.block(Memory.HEAP, LONGEST_LINE);
            long receive = node.post(node.receiving(theirs).tag(tag() + 1));
            node.complete(
                    node.sending(node.block(Memory.HEAP, ours.length).put(ours)).tag(tag() + 1));
            return new String(theirs.part(0, node.ok(receive).length()).bytes(), UTF_8);
        }

        @Override
        public void checkIdle(long sinceNs) {
            assertThat(System.nanoTime() - sinceNs)
                    .as("nanoseconds with no completion")
                    .isLessThan(PATIENCE.toNanos());
        }

        @Override
        public RuntimeException failure(String fault) {
            return new IllegalStateException(fault);
        }
    }
}
