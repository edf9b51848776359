package io.weft.itests.faults;

import static io.weft.itests.faults.Courier.Memory.ALLOCATED;
import static io.weft.itests.faults.Courier.Memory.HEAP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.weft.api.Address;
import io.weft.testing.Command;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a receiver gets from a sender that has closed or died. */
class DepartureTest {
    @ParameterizedTest
    @CsvSource({"shm, ''", "link, shm", "link, tcp"})
    void completedSendsReachAReceiverThatWasPausedThroughTheClose(String provider, String rails) throws Exception {
        try (Child receiver = Child.agent()) {
            Address address = receiver.open(provider);
            try (Courier sender = new Courier(
                    Courier.hints(provider).withSetting("link.rails", rails).withSetting("close.linger", "1ms"))) {
                sender.send(address, 0, 1, 8, HEAP);
                receiver.ask("expect", 0, 1, 8, HEAP);
                receiver.pause();
                sender.send(address, 1, 200, 8, HEAP);
                sender.finishSends();
                // Link gives up without the peer's word, though the rail has it all.
                assertThat(catchThrowable(sender::close) != null).isEqualTo(provider.equals("link"));
            }
            receiver.resume();
            assertThat(receiver.ask("down")).isEqualTo("DISCONNECTED");
            receiver.ask("expect", 1, 200, 8, HEAP);
        }
    }

    @Test
    void aMessageThatDiedWithItsSenderDoesNotTakeLaterOnesAlong() throws Exception {
        try (Child receiver = Child.agent()) {
            Address address = receiver.open("shm");
            try (Child sender = Child.agent()) {
                sender.open("shm");
                sender.pass(receiver, 1, 8, HEAP);
                receiver.pause();
                sender.ask("send", 1, 1, 4096, ALLOCATED, address);
                sender.ask("send", 2, 5, 8, HEAP, address);
            }
            receiver.resume();
            assertThat(receiver.ask("down")).isEqualTo("DISCONNECTED");
            assertThat(receiver.failure("expect", 1, 1, 4096, HEAP)).startsWith("DISCONNECTED");
            receiver.ask("expect", 2, 5, 8, HEAP);
        }
    }

    /** A process loses its memory before its sockets close, and counts as alive until its parent has reaped it. */
    @Test
    void aSenderKilledDuringACopyFromItsMemoryIsReportedAsGone() throws Exception {
        int size = 1 << 20;
        List<String> neverReaped = List.of("sh", "-c", "exec 3<&0; \"$@\" <&3 & exec sleep 300 >&- 2>&-", "sh");
        try (Child receiver = Child.agent();
                Child sender = Child.agent(neverReaped)) {
            Address address = receiver.open("shm");
            sender.open("shm");
            sender.pass(receiver, 1, size, Courier.Memory.DIRECT);
            receiver.ask("post", size);
            receiver.pause();
            sender.ask("send", 1, 1, size, Courier.Memory.DIRECT, address);
            String kill = "kill -KILL $0 && until [ $(ls /proc/$0/task | wc -l) = 1 ]; do :; done";
            Command.of("sh", "-c", kill, sender.ask("pid")).run();
            receiver.resume();
            assertThat(receiver.failure("expect", 1, 1, size, HEAP)).startsWith("DISCONNECTED");
        }
    }
}
