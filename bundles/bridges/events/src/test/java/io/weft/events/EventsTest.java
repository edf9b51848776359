package io.weft.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Address;
import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.messenger.Messenger;
import io.weft.messenger.MessengerOptions;
import io.weft.remote.bridge.SharedMessenger;
import io.weft.testing.Await;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.osgi.service.event.Event;
import org.osgi.service.event.EventAdmin;

@Timeout(120)
class EventsTest {
    private static final Hints HINTS = Hints.any().withSetting("link.secret", "the secret of the event tests");

    /** A container whose Event Admin has the bridge and one more handler. */
    private static final class Node implements SharedMessenger, EventAdmin {
        final Messenger messenger =
                Messenger.open(Weft.registry(), MessengerOptions.defaults().withHints(HINTS));
        final Address address = messenger.listen("weft://127.0.0.1:0");
        final Outbox outbox = new Outbox(messenger);
        final Inbox inbox = new Inbox(this, this, Topics.of(Map.of("Topics", " shop/*,\u00a0probe\r"))::include);
        final BlockingQueue<Event> heard = new LinkedBlockingQueue<>();
        final Set<Object> probed = ConcurrentHashMap.newKeySet();

        @Override
        public Messenger messenger() {
            return messenger;
        }

        @Override
        public Address address() {
            return address;
        }

        @Override
        public void postEvent(Event event) {
            outbox.handleEvent(event);
        }

        @Override
        public void sendEvent(Event event) {
            outbox.handleEvent(event);
            if (event.getTopic().equals("probe")) {
                probed.add(event.getProperty(Outbox.ORIGIN));
            } else {
                heard.add(event);
            }
        }
    }

    private final List<Node> nodes = List.of(new Node(), new Node(), new Node());

    @BeforeEach
    void meet() {
        // Twice, and itself too, as discovery tells it after a restart.
        nodes.forEach(
                node -> Stream.concat(nodes.stream(), nodes.stream()).forEach(other -> node.inbox.add(other.address)));
        nodes.forEach(node -> nodes.forEach(other -> node.inbox.remove(other.address)));
        Await.until("all have subscribed", () -> {
            nodes.forEach(node -> node.postEvent(new Event("probe", Map.of())));
            return nodes.stream().allMatch(node -> node.probed.size() == 2);
        });
    }

    @AfterEach
    void close() {
        nodes.forEach(node -> node.outbox.close());
        nodes.forEach(node -> node.inbox.close());
        nodes.forEach(node -> node.messenger.close());
    }

    @Test
    void eachOtherContainerGetsEachEventOnceAndInOrder() throws Exception {
        for (Node poster : nodes) {
            for (int i = 0; i < 5000; i++) {
                poster.postEvent(new Event("shop/SOLD", Map.of("number", i)));
            }
            for (Node other : nodes) {
                for (int i = 0; other != poster && i < 5000; i++) {
                    Event event = other.heard.take();
                    assertThat(List.of(event.getProperty(Outbox.ORIGIN), event.getProperty("number")))
                            .containsExactly(poster.address.toString(), i);
                }
            }
        }
        assertThat(nodes).allMatch(node -> node.heard.isEmpty());
    }

    @Test
    void onlyWantedTopicsAndPropertiesThatCanTravelArrive() throws Exception {
        nodes.get(0).postEvent(new Event("shopping/SOLD", Map.of()));
        nodes.get(0)
                .postEvent(
                        new Event("shop/SOLD", Map.of("items", List.of(1L, "tea"), "thread", Thread.currentThread())));

        Event event = nodes.get(1).heard.take();
        assertThat(event.getTopic()).isEqualTo("shop/SOLD");
        assertThat(event.getProperty("items")).isEqualTo(List.of(1L, "tea"));
        assertThat(event.getPropertyNames()).doesNotContain("thread");
        assertThatThrownBy(() -> Topics.of(Map.of("topics", "shop.sold")))
                .hasMessageContaining("'shop.sold' is no topic");
    }

    @Test
    void arraysOfTextAndOfPrimitivesArriveAsTheyAre() throws Exception {
        for (Object array :
                List.<Object>of(new String[] {"tea", null}, new int[] {1}, new double[0], new boolean[] {true})) {
            nodes.get(0).postEvent(new Event("shop/SOLD", Map.of("array", array)));
            assertThat(nodes.get(1).heard.take().getProperty("array"))
                    .hasSameClassAs(array)
                    .isEqualTo(array);
        }
    }
}
