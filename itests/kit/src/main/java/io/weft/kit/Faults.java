package io.weft.kit;

import static io.weft.api.Capability.COMPLETION_LEVELS;
import static io.weft.api.Capability.DIRECTED_RECEIVE;
import static io.weft.api.Capability.RMA;
import static io.weft.api.Capability.TAGGED;
import static io.weft.api.EndpointType.CONNECTED;
import static io.weft.api.EndpointType.DATAGRAM;
import static io.weft.api.EndpointType.RELIABLE_DATAGRAM;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Access;
import io.weft.api.Address;
import io.weft.api.CompletionLevel;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.MemoryRegion;
import io.weft.api.WeftException;
import io.weft.testing.Await;
import io.weft.testing.Deadline;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

/** A peer process that is killed or paused. */
final class Faults extends Chapter {
    private static final int LARGE = 1 << 20;

    @Check(except = DATAGRAM, killsPeer = true)
    void aKilledPeerFailsAllThatIsPending() {
        killedMidStream(64, LARGE);
    }

    @Check(except = DATAGRAM, killsPeer = true, full = true)
    void aPeerKilledAmidSmallMessagesFailsAllThatIsPending() {
        killedMidStream(64);
    }

    @Check(except = DATAGRAM, killsPeer = true, full = true)
    void aPeerKilledAmidLargeMessagesFailsAllThatIsPending() {
        killedMidStream(LARGE);
    }

    private void killedMidStream(int... sizes) {
        boolean connected = near.info.type() == CONNECTED;
        String address = far.call(Node::address);
        Future<?> receiver = far.start(n -> Traffic.receive(n, 10, sizes));
        Traffic.send(near, 0, 10, sizes);
        Side.join(receiver);

        Block message = near.block(LARGE);
        List<Long> sends = new ArrayList<>();
        for (int i = 0; i < 24; i++) {
            sends.add(near.post(near.sending(message.part(0, sizes[i % sizes.length]))));
        }
        List<Long> doomed = new ArrayList<>();
        if (near.has(COMPLETION_LEVELS) && !near.deviates(Deviation.DELIVERY_BEFORE_MATCH)) {
            doomed.add(near.post(near.sending(message.part(0, 8)).completeAt(CompletionLevel.DELIVERY)));
        }
        boolean noticed = connected || !near.deviates(Deviation.SILENT_PEERS);
        if (connected || (noticed && near.has(DIRECTED_RECEIVE))) {
            doomed.add(near.expect(near.block(8), tagIf(!connected, near.op.receive(connected ? ANY : near.peer))));
        }
        killThen("in mid-stream", () -> {
            sends.forEach(near::done);
            doomed.forEach(this::assertFails);
        });
        if (connected) {
            near.event(Event.Disconnected.class);
            return;
        }
        if (noticed) {
            assertThat(near.event(Event.PeerDown.class).peer()).isEqualTo(near.peer);
        }
        boolean jammed = near.deviates(Deviation.JAMMED_BY_DEATH);
        talkToAnother(jammed ? 64 : LARGE);
        restartAt(address);
        exchange();
        if (jammed) {
            near.done(near.send(LARGE, 1));
        }
    }

    /** The time is printed and not checked, since a machine may be slow. */
    private void killThen(String when, Runnable awaitOutcome) {
        far.kill();
        long start = System.nanoTime();
        awaitOutcome.run();
        System.out.printf(
                "%s %s: a death %s took %s ms to notice%n",
                near.info.provider(), near.info.type(), when, (System.nanoTime() - start) / 1_000_000);
    }

    private void assertFails(long context) {
        assertThat(near.done(context).code()).as("outcome after the kill").isNotNull();
    }

    private void talkToAnother(int size) {
        Node third = stranger(near.address());
        near.meet(third.address());
        long here = near.expect(size);
        long there = third.expect(size);
        third.send(size, 1);
        near.send(size, 2);
        near.received(here, size, 1);
        third.received(there, size, 2);
    }

    @Check(except = DATAGRAM, killsPeer = true, settings = TIGHT)
    void aSenderKilledWhileItIsHeldBackIsNoticed() {
        skipIf(Deviation.FOREIGN_MATCHING, "Weft holds back no sender of this provider");
        exchange();
        far.run(n -> Floods.flood(n, 0, Floods.MESSAGE));
        Class<? extends Event> news = near.info.type() == CONNECTED ? Event.Disconnected.class : Event.PeerDown.class;
        killThen("in a flood", () -> near.event(news));
        if (near.has(TAGGED)) {
            Floods.drain(near, 10, 0, Floods.MESSAGE);
        }
    }

    @Check(on = RELIABLE_DATAGRAM, killsPeer = true, full = true, settings = "peer.timeout=5s")
    void aPeerKilledWithAFullQueueOfSendsLeavesRoomForOthers() {
        warmUp();
        far.freeze();
        Block message = near.block(70_000);
        int pending = 0;
        while (pending < 4096 && near.endpoint.post(near.sending(message))) {
            pending++;
        }
        int count = pending;
        killThen("with a full queue", () -> IntStream.range(0, count).forEach(any -> near.next()));
        if (near.deviates(Deviation.ROOM_LOST_TO_DEATH)) {
            near.meet(stranger(near.address()).address());
            assertThat(near.done(near.send(LARGE, 1)).cause()).contains("open a new endpoint");
        } else {
            talkToAnother(LARGE);
        }
    }

    @Check(on = RELIABLE_DATAGRAM, needs = RMA, killsPeer = true, full = true)
    void aPeerKilledAmidItsWritesLeavesTheRegionToOthers() {
        skipIf(Deviation.JAMMED_BY_DEATH, "the writer may die holding the library's lock");
        exchange();
        ByteBuffer memory = ByteBuffer.allocateDirect(LARGE);
        try (MemoryRegion region = near.domain.register(memory, 0, LARGE, Access.values())) {
            Remote remote = Remote.of(region);
            Future<?> writer = far.start(n -> {
                Block bytes = n.block(LARGE).fill(1);
                while (true) {
                    n.complete(n.writing(bytes, remote));
                }
            });
            for (int round = 0; round < 20; round++) {
                memory.putLong(0, 0);
                Await.until("a write", () -> memory.getLong(0) != 0);
            }
            far.kill();
            Await.until("the writer's end", writer::isDone);

            Node third = stranger(near.address());
            near.meet(third.address());
            third.complete(third.writing(third.block(LARGE).fill(2), remote));
            third.read(remote).assertHolds(2);
        }
    }

    @Check(on = RELIABLE_DATAGRAM, killsPeer = true)
    void aPeerKilledBeforeItAnswersFailsTheFirstSend() {
        far.freeze();
        long context = near.send(LARGE, 1);
        // Enough for the request to leave.
        Deadline.briefly(GLANCE, near.queue::await);
        killThen("in a handshake", () -> near.done(context));
        talkToAnother(LARGE);
    }

    @Check(on = CONNECTED, killsPeer = true, paired = false)
    void aListenerKilledBeforeItAnswersFailsTheConnection() {
        near.connect(far.call(Node::listen));
        long context = near.expect(8);
        far.run(n -> n.event(Event.ConnectionRequested.class));
        killThen("in a handshake", () -> near.event(Event.ConnectionFailed.class));
        assertFails(context);
    }

    @Check(on = DATAGRAM, killsPeer = true)
    void datagramsToAKilledPeerEndAndOtherPeersGoOn() {
        warmUp();
        far.kill();
        for (int i = 0; i < 10; i++) {
            near.done(near.send(64, i));
        }
        talkToAnother(64);
        far.restart();
        String here = near.address();
        near.meet(far.call(n -> n.openTo(here)));
        exchange();
    }

    private void restartAt(String old) {
        String nearAddress = near.address();
        far.restart();
        near.meet(far.call(n -> {
            Address address = Address.parse(old);
            try {
                n.open(n.options().withLocal(n.deviates(Deviation.SILENT_PEERS) ? null : address));
            } catch (WeftException refusal) {
                // Another program may have taken the port, and a device may choose its own addresses.
                boolean portTaken = refusal.code() == ErrorCode.IN_USE && address.port() != Address.NO_PORT;
                if (!portTaken && refusal.code() != ErrorCode.UNSUPPORTED) {
                    throw refusal;
                }
                n.open();
            }
            n.meet(nearAddress);
            return n.address();
        }));
    }

    @Check(except = DATAGRAM, needsProcess = true)
    void aPausedPeerLosesNothing() {
        paused(Duration.ofMillis(300));
    }

    @Check(except = DATAGRAM, needsProcess = true, full = true)
    void aPeerPausedFor15SecondsLosesNothing() {
        paused(Duration.ofSeconds(15));
    }

    private void paused(Duration time) {
        int[] sizes = {64, 5000, 64, 150_000};
        Future<?> receiver = far.start(n -> Traffic.receive(n, 400, sizes));
        Traffic.send(near, 0, 50, sizes);
        Future<?> resumed = far.pause(time);
        Traffic.send(near, 50, 350, sizes);
        Side.join(resumed);
        Side.join(receiver);
        exchange();
    }
}
