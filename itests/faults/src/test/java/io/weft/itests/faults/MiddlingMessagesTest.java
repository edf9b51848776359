package io.weft.itests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Completions;
import io.weft.api.Endpoint;
import io.weft.api.Hints;
import io.weft.api.Views;
import io.weft.api.Weft;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A message that is long, and yet sent with no announcement, must not keep back those that are announced. */
class MiddlingMessagesTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int MIDDLING = 64 << 10;

    /** Enough for link's credit to grow past what it keeps for headers. */
    private static final int WARM_UP = 500;

    private final ByteBuffer bytes = ByteBuffer.allocateDirect(20 << 20);

    private void send(Endpoint from, long peer, int size, long tag) {
        assertThat(from.sendTagged(bytes, 0, size, peer, tag, 0)).isTrue();
    }

    private static void awaitSends(Endpoint sender, int count) throws InterruptedException {
        Completions done = sender.completions().newBatch(1);
        for (int i = 0; i < count; i++) {
            sender.completions().take(done, PATIENCE);
        }
    }

    private static List<Integer> viewSizes(Endpoint reader, int count) throws InterruptedException {
        Views views = reader.views().newBatch();
        List<Integer> sizes = new ArrayList<>();
        while (sizes.size() < count && reader.views().poll(views, PATIENCE) > 0) {
            for (int i = 0; i < views.size(); i++) {
                sizes.add(views.length(i));
            }
        }
        views.release();
        return sizes;
    }

    @ParameterizedTest
    @ValueSource(strings = {"link", "tcp", "shm"})
    void aViewQueueTakesOneBehindMessagesThatFillTheirSendersShare(String provider) throws Exception {
        Hints hints = Courier.hints(provider).withSetting("unexpected.endpoint.limit", "32MiB");
        try (Endpoint reader = Courier.viewing(hints);
                Endpoint sender = Weft.registry().openEndpoint(hints)) {
            long peer = sender.addresses().insert(reader.address());
            for (int i = 0; i < WARM_UP; i++) {
                send(sender, peer, 8000, 0);
                assertThat(viewSizes(reader, 1)).containsExactly(8000);
            }
            List<Integer> sizes = List.of(1 << 20, 20 << 20, MIDDLING, 20 << 20, MIDDLING, 8);
            sizes.forEach(size -> send(sender, peer, size, 0));

            assertThat(viewSizes(reader, sizes.size())).isEqualTo(sizes);
            awaitSends(sender, WARM_UP + sizes.size());
        }
    }

    @Test
    void onLinkAReceiveGetsItsMessageFromBehindMoreOfThemThanThePeerMayHold() throws Exception {
        int unwanted = 800;
        Hints hints = Courier.hints("link").withSetting("unexpected.peer.limit", "4MiB");
        try (Endpoint receiver = Weft.registry().openEndpoint(hints);
                Endpoint sender = Weft.registry().openEndpoint(hints)) {
            long peer = sender.addresses().insert(receiver.address());
            Completions done = receiver.completions().newBatch(1);
            ByteBuffer inbox = ByteBuffer.allocate(MIDDLING);
            for (int i = 0; i < WARM_UP + unwanted; i++) {
                send(sender, peer, i < WARM_UP ? 8000 : MIDDLING, i < WARM_UP ? 0 : 1);
                // Each wanted message comes behind all the unwanted ones so far.
                send(sender, peer, 8, 2);
                assertThat(receiver.receiveTagged(inbox, 0, MIDDLING, 2, 0)).isTrue();
                receiver.completions().take(done, PATIENCE);
                if (i < WARM_UP) {
                    assertThat(receiver.receiveTagged(inbox, 0, MIDDLING, 0, 0)).isTrue();
                    receiver.completions().take(done, PATIENCE);
                }
            }
            for (int i = 0; i < unwanted; i++) {
                assertThat(receiver.receiveTagged(inbox, 0, MIDDLING, 1, 0)).isTrue();
                receiver.completions().take(done, PATIENCE);
                assertThat(done.length(0)).isEqualTo(MIDDLING);
            }
            awaitSends(sender, 2 * (WARM_UP + unwanted));
        }
    }
}
