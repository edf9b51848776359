package io.weft.itests.faults;

import static io.weft.itests.faults.Courier.Memory.HEAP;
import static io.weft.testing.Unchecked.inThread;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Access;
import io.weft.api.Address;
import io.weft.api.Completions;
import io.weft.api.Event;
import io.weft.api.Hints;
import io.weft.api.MemoryRegion;
import io.weft.api.Weft;
import io.weft.api.WeftException;
import io.weft.api.stream.Streams;
import io.weft.core.Rig;
import io.weft.testing.Await;
import io.weft.testing.Bytes;
import java.io.ByteArrayOutputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What was sent is delivered after a close, an exit or a stop, for as long as the peer takes it. */
@Timeout(240)
class ClosingTest {
    private static final int SIZE = 1000;
    private static final int WRITTEN = 300_000;

    private static Hints hints(String provider) {
        return Courier.hints(provider).withSetting("efa.shm", "false");
    }

    /** A slow machine weakens this check, and never fails it. */
    private static void assertWaits(Future<?> call) {
        assertThatThrownBy(() -> call.get(300, TimeUnit.MILLISECONDS)).isInstanceOf(TimeoutException.class);
    }

    private static Future<?> inBackground(Runnable call) {
        return inThread(Executors.callable(call));
    }

    /** The call waits until the receiver goes on, which then has all that {@link #sendToPaused} sent. */
    private static void assertDelivers(Future<?> call, Child receiver) throws Exception {
        assertWaits(call);
        receiver.resume();
        call.get();
        receiver.ask("expect", 1, 10, SIZE, HEAP);
    }

    /** Leaves the sender with completed sends that the paused receiver has not confirmed. */
    private static Address sendToPaused(Courier sender, Child receiver, String provider) throws Exception {
        Address address = receiver.open(provider);
        sender.send(address, 0, 1, SIZE, HEAP);
        receiver.ask("expect", 0, 1, SIZE, HEAP);
        receiver.pause();
        sender.send(address, 1, 10, SIZE, HEAP);
        sender.finishSends();
        return address;
    }

    /** Posts silent sends until the receiver holds them back, and returns how many. */
    private static int flood(Courier sender, Courier receiver) throws InterruptedException {
        sender.talkTo(receiver, 0);
        long peer = sender.peer(receiver.address());
        int count = 0;
        do {
            while (sender.endpoint.post(sender.op
                    .send(peer)
                    .buffer(ByteBuffer.wrap(Bytes.content(count, SIZE)), 0, SIZE)
                    .tag(count)
                    .silent())) {
                count++;
            }
        } while (sender.endpoint.await(Duration.ofMillis(200)));
        return count;
    }

    @ParameterizedTest
    @ValueSource(strings = {"link", "tcp", "efa"})
    void aCloseWaitsThroughThePeersPause(String provider) throws Exception {
        try (Child receiver = Child.agent();
                Courier sender = new Courier(hints(provider))) {
            sendToPaused(sender, receiver, provider);
            assertDelivers(inBackground(sender::close), receiver);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"link", "shm"})
    void aCloseOutlastsThePeerTimeoutWhileThePeerTakesBytes(String provider) throws Exception {
        Hints hints = hints(provider).withSetting("unexpected.peer.limit", "64k");
        try (Courier receiver = new Courier(hints);
                Courier sender = new Courier(hints.withSetting("peer.timeout", "3s"))) {
            int count = flood(sender, receiver);
            Future<?> closing = inBackground(sender::close);
            int taken = 0;
            for (int round = 0; round < 12; round++, taken += 70) {
                assertWaits(closing);
                receiver.expect(taken, 70, SIZE, HEAP);
            }
            receiver.expect(taken, count - taken, SIZE, HEAP);
            closing.get();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"link", "shm"})
    void aCloseGivesUpOnALivePeerThatTakesNothing(String provider) throws Exception {
        Hints hints = hints(provider).withSetting("unexpected.peer.limit", "64k");
        try (Courier receiver = new Courier(hints);
                Courier sender = new Courier(hints.withSetting("peer.timeout", "2s"))) {
            flood(sender, receiver);
            assertThatThrownBy(sender::close)
                    .isInstanceOf(WeftException.class)
                    .hasMessageContainingAll(receiver.address().toString(), "took nothing for peer.timeout");
        }
    }

    @ParameterizedTest
    @CsvSource({"link, false", "link, true", "tcp, false", "efa, false"})
    void aCloseThrowsAnEarlierLossUnlessItsEventWasRead(String provider, boolean readsEvent) throws Exception {
        try (Courier sender = new Courier(hints(provider))) {
            try (Child receiver = Child.agent()) {
                sendToPaused(sender, receiver, provider);
            }
            if (readsEvent) {
                sender.event(Event.PeerDown.class);
            } else {
                Completions none = sender.endpoint.completions().newBatch(1);
                Await.until("the peer is gone", () -> {
                    sender.endpoint.completions().poll(none);
                    return sender.endpoint.peers().isEmpty();
                });
                assertThatThrownBy(sender::close).hasMessageContaining("may be lost");
            }
        }
    }

    @Test
    void removingAnAddressFirstDeliversItsCompletedSends() throws Exception {
        try (Child receiver = Child.agent();
                Courier sender = new Courier(hints("link"))) {
            long peer = sender.peer(sendToPaused(sender, receiver, "link"));
            assertDelivers(inBackground(() -> sender.endpoint.addresses().remove(peer)), receiver);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"link", "efa"})
    void aPeerThatKeepsReadingDoesNotHoldACloseUp(String provider) throws Exception {
        try (Courier reader = new Courier(hints(provider));
                Courier owner = new Courier(hints(provider))) {
            owner.talkTo(reader, 0);
            MemoryRegion region = owner.endpoint.domain().register(ByteBuffer.allocate(8), 0, 8, Access.REMOTE_READ);
            long peer = reader.peer(owner.address());
            Completions done = reader.endpoint.completions().newBatch(8);
            long reads = 0;
            Future<?> closing = null;
            for (int count = 0;
                    count >= 0;
                    count = reader.endpoint.completions().poll(done)) {
                reader.endpoint.read(ByteBuffer.allocate(8), 0, 8, peer, region.address(), region.key(), 0);
                reads += count;
                if (reads > 1000 && closing == null) {
                    closing = inBackground(owner::close);
                }
            }
            closing.get();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"link", "tcp", "efa"})
    void anExitWaitsForCompletedSends(String provider) throws Exception {
        try (Child receiver = Child.agent();
                Child sender = Child.agent(List.of(), "-Dweft.efa.shm=false")) {
            Address address = receiver.open(provider);
            sender.open(provider);
            sender.pass(receiver, 1, SIZE, HEAP);
            receiver.pause();
            sender.ask("send", 1, 10, SIZE, HEAP, address);
            sender.ask("finish");
            Future<Process> exit = sender.end();
            assertDelivers(exit, receiver);
            assertThat(exit.get().exitValue()).isZero();
        }
    }

    @Test
    void aReceiverThatExitsHasConfirmedWhatItGot() throws Exception {
        try (Child receiver = Child.agent();
                Courier sender = new Courier(hints("link"))) {
            sender.send(receiver.open("link"), 0, 1, SIZE, HEAP);
            receiver.tell("expect", 0, 1, SIZE, HEAP);
            receiver.end().get();
            receiver.result();
            sender.finishSends();
        }
    }

    @Test
    void aCoreThatStopsFirstDeliversWhatIsOwed() throws Exception {
        Rig container = new Rig("link", "shm", "tcp");
        try (Child receiver = Child.agent()) {
            sendToPaused(new Courier(container.registry.openEndpoint(hints("link"))), receiver, "link");
            assertDelivers(inBackground(container::close), receiver);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rstream:link", "rstream:tcp", "rstream:shm"})
    void aSocketsReaderGetsAllAndThenTheEndAfterTheWritersExit(String provider) throws Exception {
        try (Child reader = Child.agent();
                Child writer = Child.agent()) {
            writer.ask("dial", provider, reader.ask("sink", provider));
            reader.ask("accept");
            reader.pause();
            writer.ask("write", 1, WRITTEN);
            writer.ask("write-at-exit", 2, SIZE);
            Future<Process> exit = writer.end();
            reader.resume();
            assertThat(exit.get().exitValue()).isZero();
            ByteArrayOutputStream all = new ByteArrayOutputStream();
            all.write(Bytes.content(1, WRITTEN));
            all.write(Bytes.content(2, SIZE));
            assertThat(reader.ask("read-all")).isEqualTo(Integer.toString(Arrays.hashCode(all.toByteArray())));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rstream:link", "rstream:tcp"})
    void aSocketsCloseReturnsWhileThePeerIsPausedAndLosesNothing(String provider) throws Exception {
        try (Child reader = Child.agent()) {
            int port = Integer.parseInt(reader.ask("sink", provider));
            Hints patient = hints(provider).withSetting("peer.timeout", "1h");
            try (Socket socket = Weft.registry().socketFactory(patient).createSocket("localhost", port)) {
                reader.ask("accept");
                reader.pause();
                socket.getOutputStream().write(Bytes.content(1, WRITTEN));
            }
            reader.resume();
            assertThat(reader.ask("read-all")).isEqualTo(Integer.toString(Arrays.hashCode(Bytes.content(1, WRITTEN))));
        }
    }

    @Test
    void aSocketThatIsDroppedIsClosed() throws Exception {
        Hints hints = hints("rstream:link");
        try (ServerSocket server =
                Streams.serverSocketFactory(Weft.registry(), hints).createServerSocket(0)) {
            Streams.socketFactory(Weft.registry(), hints)
                    .createSocket("localhost", server.getLocalPort())
                    .getOutputStream()
                    .write(7);
            try (Socket accepted = server.accept()) {
                assertThat(accepted.getInputStream().read()).isEqualTo(7);
                accepted.setSoTimeout(50);
                while (true) {
                    try {
                        assertThat(accepted.getInputStream().read()).isEqualTo(-1);
                        return;
                    } catch (SocketTimeoutException notYet) {
                        System.gc();
                    }
                }
            }
        }
    }
}
