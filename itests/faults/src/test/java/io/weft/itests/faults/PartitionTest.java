package io.weft.itests.faults;

import static io.weft.itests.faults.Courier.Memory.HEAP;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.testing.Namespace;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two processes in network namespaces of their own, with one cable between them that can drop every packet. */
@Timeout(240)
class PartitionTest {
    private static final int[] SIZES = {8, 4096, 1 << 20};

    @AutoClose
    private final Namespace leftHost = new Namespace();

    @AutoClose
    private final Namespace rightHost = leftHost.neighbour();

    @AutoClose
    private Child left;

    @AutoClose
    private Child right;

    private void connect(String provider, String timeout) {
        String[] options = {"-Dweft.peer.timeout=" + timeout, "-Dweft.link.rails=tcp"};
        left = Child.agent(leftHost.inside(), options);
        right = Child.agent(rightHost.inside(), options);
        leftHost.run("ip link add name cable type veth peer name cable netns " + rightHost.pid());
        leftHost.run("ip address add 192.0.2.1/24 dev cable; ip link set cable up");
        rightHost.run("ip address add 192.0.2.2/24 dev cable; ip link set cable up");
        String scheme = provider.equals("link") ? "weft" : provider;
        left.open(provider, scheme + "://192.0.2.1:0");
        right.open(provider, scheme + "://192.0.2.2:0");
        left.pass(right, 1, 8, HEAP);
        right.pass(left, 1, 8, HEAP);
    }

    /** Each side sends to a station that does not exist, so packets vanish and no sender is told. */
    private void cut() {
        leftHost.run("ip neighbour replace 192.0.2.2 lladdr 02:00:00:00:00:01 dev cable");
        rightHost.run("ip neighbour replace 192.0.2.1 lladdr 02:00:00:00:00:01 dev cable");
    }

    private void heal() {
        leftHost.run("ip neighbour delete 192.0.2.2 dev cable");
        rightHost.run("ip neighbour delete 192.0.2.1 dev cable");
    }

    private void sendBothWays() {
        for (int size : SIZES) {
            left.ask("send", 1, 5, size, HEAP, right.address);
            right.ask("send", 1, 5, size, HEAP, left.address);
        }
    }

    private void expectBothWays() {
        for (int size : SIZES) {
            left.ask("expect", 1, 5, size, HEAP);
            right.ask("expect", 1, 5, size, HEAP);
        }
        left.ask("finish");
        right.ask("finish");
    }

    @ParameterizedTest
    @ValueSource(strings = {"link", "tcp", "efa"})
    void nothingIsLostIfTheNetworkHealsInTime(String provider) throws Exception {
        connect(provider, "120s");
        cut();
        sendBothWays();
        if (provider.equals("efa")) {
            long before = Long.parseLong(left.ask("counter", "efa.udp.retransmitted"));
            left.await(() -> Long.parseLong(left.ask("counter", "efa.udp.retransmitted")) >= before + 5);
        } else {
            leftHost.run("timeout 60 sh -c 'until ss -ti | grep -q backoff:[2-9]; do sleep 0.05; done'");
        }
        heal();
        expectBothWays();
    }

    @Test
    void onLinkEverythingFailsAtTheDeadline() throws Exception {
        everythingFailsAtTheDeadlineAndANewSessionStartsAfterTheHealing("link");
    }

    @Tag("full")
    @ParameterizedTest
    @ValueSource(strings = {"tcp", "efa"})
    void everythingFailsAtTheDeadlineAndANewSessionStartsAfterTheHealing(String provider) throws Exception {
        connect(provider, "4s");
        cut();
        left.ask("send", 1, 3, 1 << 20, HEAP, right.address);
        // Only tcp has no heartbeat, and so times only a peer that work waits for.
        List<Child> senders = provider.equals("tcp") ? List.of(left, right) : List.of(left);
        if (senders.contains(right)) {
            right.ask("send", 1, 3, 1 << 20, HEAP, left.address);
        }
        for (Child sender : senders) {
            for (int send = 0; send < 3; send++) {
                assertThat(sender.failure("finish")).startsWith("TIMED_OUT");
            }
            sender.ask("finish");
        }
        assertThat(left.ask("down")).isEqualTo("TIMED_OUT");
        assertThat(right.ask("down")).isEqualTo("TIMED_OUT");
        heal();
        sendBothWays();
        expectBothWays();
    }
}
