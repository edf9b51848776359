package io.weft.kit;

import static io.weft.api.Capability.COMPLETION_LEVELS;
import static io.weft.api.Capability.DIRECTED_RECEIVE;
import static io.weft.api.EndpointType.CONNECTED;
import static io.weft.api.EndpointType.RELIABLE_DATAGRAM;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.CompletionLevel;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.WeftException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;

/** A peer process that is killed or paused. */
final class Faults extends Chapter {
    private static final int LARGE = 1 << 20;

    @Check(
            on = {RELIABLE_DATAGRAM, CONNECTED},
            signalsPeer = true,
            settings = "peer.timeout=4s")
    void aKilledPeerFailsAllThatIsPending() {
        killedMidStream(64, LARGE);
    }

    @Check(
            on = {RELIABLE_DATAGRAM, CONNECTED},
            signalsPeer = true,
            settings = "peer.timeout=4s",
            full = true)
    void aPeerKilledAmidSmallMessagesFailsAllThatIsPending() {
        killedMidStream(64);
    }

    @Check(
            on = {RELIABLE_DATAGRAM, CONNECTED},
            signalsPeer = true,
            settings = "peer.timeout=4s",
            full = true)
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
        if (near.has(COMPLETION_LEVELS) && !near.subject.deviates(Deviation.DELIVERY_BEFORE_MATCH)) {
            doomed.add(near.post(near.sending(message.part(0, 8)).completeAt(CompletionLevel.DELIVERY)));
        }
        boolean noticed = connected || !near.subject.deviates(Deviation.SILENT_PEERS);
        if (connected || (noticed && near.has(DIRECTED_RECEIVE))) {
            doomed.add(near.expect(near.block(8), tagIf(!connected, near.op.receive(connected ? ANY : near.peer))));
        }
        far.kill();

        sends.forEach(near::done);
        doomed.forEach(context -> assertThat(near.done(context).code())
                .as("outcome after the kill")
                .isNotNull());
        if (connected) {
            near.event(Event.Disconnected.class);
            return;
        }
        if (noticed) {
            assertThat(near.event(Event.PeerDown.class).peer()).isEqualTo(near.peer);
        }
        long context = near.expect(8);
        stranger(near.address()).send(8, 1);
        near.received(context, 8, 1);
        restartAt(address);
        exchange();
    }

    private void restartAt(String old) {
        String nearAddress = near.address();
        far.restart();
        near.meet(far.call(n -> {
            Address address = Address.parse(old);
            try {
                n.open(n.options().withLocal(n.subject.deviates(Deviation.SILENT_PEERS) ? null : address));
            } catch (WeftException refusal) {
                // Another program may have taken the port, and a device may choose its own addresses.
                boolean portTaken = refusal.code() == ErrorCode.IN_USE && address.port() != Address.NO_PORT;
                if (!portTaken && refusal.code() != ErrorCode.UNSUPPORTED) {
                    throw refusal;
                }
                n.open(n.options());
            }
            n.meet(nearAddress);
            return n.address();
        }));
    }

    @Check(
            on = {RELIABLE_DATAGRAM, CONNECTED},
            signalsPeer = true)
    void aPausedPeerLosesNothing() {
        paused(Duration.ofMillis(300));
    }

    @Check(
            on = {RELIABLE_DATAGRAM, CONNECTED},
            signalsPeer = true,
            full = true)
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
