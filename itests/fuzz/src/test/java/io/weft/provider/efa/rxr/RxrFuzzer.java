package io.weft.provider.efa.rxr;

import static io.weft.itests.fuzz.Fuzzing.oneIn;
import static io.weft.itests.fuzz.Fuzzing.twist;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.itests.fuzz.Fuzzing;
import io.weft.itests.fuzz.ManualClock;
import io.weft.itests.fuzz.Puppet;
import io.weft.itests.fuzz.Victim;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Transport;
import io.weft.spi.TransportDomain;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;

/**
 * Is the device beneath an RxR endpoint, and its peer: C libfabric, or Weft. Packets come in any order, among the
 * device's own events, the passing of time, and what the application does.
 */
public final class RxrFuzzer implements TransportDomain {
    private static final Duration TIMEOUT = Duration.ofSeconds(1);
    private static final Failure DENIED = new Failure(ErrorCode.ACCESS_DENIED, "the fuzzer denies it");
    private static final Failure GONE = new Failure(ErrorCode.DISCONNECTED, "the fuzzer has gone");
    private static final int PACKET_LIMIT = 2000;

    private final FuzzedDataProvider data;
    private final ManualClock clock = new ManualClock();
    private final PuppetDevice device;
    private final RxrPeer peer;
    private final Tuning tuning;
    private final ArrayDeque<byte[]> late = new ArrayDeque<>();
    private RxrTransport transport;
    private int packets;

    private RxrFuzzer(FuzzedDataProvider data) {
        this.data = data;
        device = new PuppetDevice(!oneIn(data, 3), data.consumeBoolean());
        int runt = data.consumeBoolean() ? 3000 : 0;
        int first = data.consumeBoolean() ? Integer.MAX_VALUE - 2 : 0;
        tuning = new Tuning(17_000, 30_000, 16_000, 16_384, runt, 2, 64 << 10, 1, TIMEOUT, TIMEOUT, first);
        peer = new RxrPeer(data, first, this::send);
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider data) {
        RxrFuzzer fuzzer = new RxrFuzzer(data);
        Puppet.playing(fuzzer);
        try (Victim victim = new Victim(Fuzzing.hints(Puppet.NAME).withSetting("unexpected.peer.limit", "64 KiB"))) {
            fuzzer.play(victim);
        }
        fuzzer.device.checkEnd();
        assertThat(fuzzer.transport.backlog.isEmpty())
                .as("the backlog is given back")
                .isTrue();
    }

    private void play(Victim victim) {
        victim.meet(Puppet.PEER);
        if (data.consumeBoolean()) {
            victim.act(data);
        }
        run(victim, this::connect);
        while (data.remainingBytes() > 0 && packets < PACKET_LIMIT) {
            if (oneIn(data, 4)) {
                victim.act(data);
            } else {
                run(victim, this::step);
            }
        }
        run(victim, () -> {
            device.wire.delivered = device.wire.sent;
            transport.broken(device.wire, GONE);
            while (!device.work.isEmpty()) {
                device.returnWork(0, null);
            }
        });
    }

    private void run(Victim victim, Runnable step) {
        Puppet.run(
                () -> {
                    step.run();
                    clock.pass(0);
                },
                victim::turn);
    }

    private void connect() {
        late.clear();
        peer.greet();
        peer.shakeHands(device.heard);
        device.heard.clear();
    }

    private void step() {
        if (device.wire.closed) {
            connect();
            return;
        }
        switch (data.consumeInt(0, 15)) {
            case 0, 1, 2, 3 -> peer.request();
            case 4, 5, 6, 7, 8 -> answer();
            case 9, 10 -> {
                while (!device.work.isEmpty() && !oneIn(data, 8)) {
                    device.returnWork(data.consumeInt(0, device.work.size() - 1), oneIn(data, 16) ? DENIED : null);
                    transport.advanced(device.wire);
                    if (data.remainingBytes() == 0) {
                        break;
                    }
                }
            }
            case 11, 12 -> {
                device.full = oneIn(data, 3);
                device.refusesMemory = oneIn(data, 6);
                device.wire.delivered = device.wire.sent;
                transport.advanced(device.wire);
            }
            case 13 -> {
                for (int left = late.size(); left > 0; left--) {
                    present(late.remove());
                }
            }
            case 14 -> {
                for (int ticks = oneIn(data, 8) ? 12 : 2; ticks > 0; ticks--) {
                    clock.pass(Long.MAX_VALUE);
                }
            }
            default -> rarely();
        }
    }

    private void answer() {
        // Most of what the endpoint sends needs no answer.
        while (!device.heard.isEmpty()) {
            int index = oneIn(data, 8) ? data.consumeInt(0, device.heard.size() - 1) : 0;
            if (peer.answer(device.heard.remove(index))) {
                return;
            }
        }
    }

    private void rarely() {
        switch (data.consumeInt(0, 7)) {
            case 0, 1 -> transport.written(device.wire, Fuzzing.size(data), 1);
            case 2, 3 -> peer.returnCredit();
            case 4 -> peer.sayAnything();
            case 5 -> peer.flood();
            case 6 -> present(data.consumeBytes(96));
            default -> connect();
        }
    }

    private void send(Packet packet, int payload) {
        if (oneIn(data, 24)) {
            Field field = data.pickValue(packet.type.fields);
            packet.set(field, data.consumeBoolean() ? packet.get(field) + data.consumeInt(-2, 2) : data.consumeInt());
        }
        ByteBuffer header = ByteBuffer.allocate(Packet.HEADER_CAPACITY).order(ByteOrder.LITTLE_ENDIAN);
        int length = packet.write(header) + payload;
        byte[] bytes =
                Arrays.copyOf(header.array(), Math.max(0, Math.min(twist(data, length), PuppetDevice.PACKET_SIZE)));
        if (oneIn(data, 24)) {
            late.add(bytes);
        } else {
            present(oneIn(data, 2) ? Fuzzing.damage(data, bytes) : bytes);
        }
    }

    private void present(byte[] bytes) {
        packets++;
        PuppetDevice.Wire wire = device.wire.closed ? null : device.wire;
        if (wire != null && !transport.accepts(wire)) {
            late.add(bytes);
        } else {
            transport.received(wire, ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN), 0, bytes.length);
        }
    }

    @Override
    public Transport openTransport(EndpointSpec spec, Transport.Owner owner) {
        transport = new RxrTransport(clock.context, tuning, owner, any -> device);
        return transport;
    }

    @Override
    public void close() {}
}
