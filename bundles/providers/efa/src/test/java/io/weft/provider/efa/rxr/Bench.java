package io.weft.provider.efa.rxr;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.Failure;
import io.weft.provider.efa.device.Device;
import io.weft.provider.efa.device.Path;
import io.weft.provider.efa.device.RawAddress;
import io.weft.provider.efa.device.Rdma;
import io.weft.spi.Channel;
import io.weft.spi.DomainContext;
import io.weft.spi.Header;
import io.weft.spi.Inbound;
import io.weft.spi.Inbox;
import io.weft.spi.Segments;
import io.weft.spi.Timer;
import io.weft.spi.Transport;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjLongConsumer;

/** One transport on a device that a test steers packet by packet, with an inbox that records. */
final class Bench implements Device, Inbox {
    static final RawAddress HERE = new RawAddress(1, 1, 1, 0x111);
    static final int HANDSHAKE_LIMIT = 16;

    final List<Packet> sent = new ArrayList<>();
    final List<Integer> delivered = new ArrayList<>();
    final List<Failure> losses = new ArrayList<>();
    final RxrTransport transport;
    Channel channel;
    boolean full;
    Wire wire;

    private final List<ManualTimer> timers = new ArrayList<>();

    Bench(int firstMessageId, int peerConnectionId) {
        Duration patience = Duration.ofSeconds(30);
        Tuning tuning = new Tuning(
                65_536, 1 << 20, 65_536, 1 << 30, 0, 32, 16 << 20, HANDSHAKE_LIMIT, patience, patience, firstMessageId);
        DomainContext context = (DomainContext) java.lang.reflect.Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {DomainContext.class},
                (proxy, method, arguments) -> new ManualTimer((Runnable) arguments[0]));
        wire = new Wire(peerConnectionId);
        Transport.Owner owner = (peer, opened) -> {
            channel = opened;
            return this;
        };
        transport = new RxrTransport(context, tuning, owner, unused -> this);
    }

    static ByteBuffer buffer(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** A packet as C libfabric would send it. */
    static Packet packet(PacketType type, int connectionId) {
        Packet packet = new Packet();
        packet.type = type;
        packet.hasConnection = true;
        packet.features = Feature.DELIVERY_COMPLETE | Feature.CONNECTION_ID;
        return packet.set(Field.CONNECTION, connectionId);
    }

    static ByteBuffer bytes(Packet packet, byte... payload) {
        ByteBuffer bytes = buffer(Packet.HEADER_CAPACITY + payload.length);
        return bytes.position(packet.write(bytes)).put(payload).flip();
    }

    void receive(Packet packet, byte... payload) {
        receive(bytes(packet, payload));
    }

    void receive(ByteBuffer bytes) {
        transport.received(wire, bytes, 0, bytes.limit());
        for (ManualTimer timer : timers) {
            if (timer.delay == 0) {
                timer.cancel();
                timer.action.run();
            }
        }
    }

    long counter(String name) {
        Map<String, Long> counters = new HashMap<>();
        channel.report(counters::put);
        return counters.get(name);
    }

    boolean hasTimers() {
        return timers.stream().anyMatch(ManualTimer::isScheduled);
    }

    private final class ManualTimer implements Timer {
        final Runnable action;
        long delay = -1;

        ManualTimer(Runnable action) {
            this.action = action;
            timers.add(this);
        }

        @Override
        public void schedule(long delayNanos) {
            delay = delayNanos;
        }

        @Override
        public boolean isScheduled() {
            return delay >= 0;
        }

        @Override
        public void cancel() {
            delay = -1;
        }
    }

    final class Wire extends Path {
        private final int connectionId;
        private boolean closed;

        Wire(int connectionId) {
            this.connectionId = connectionId;
        }

        RawAddress remote() {
            return new RawAddress(2, 2, 2, connectionId);
        }

        @Override
        public Address address() {
            return remote().toAddress();
        }

        @Override
        public int connectionId() {
            return connectionId;
        }

        @Override
        public int packetSize() {
            return 8928;
        }

        @Override
        public boolean hasRoom() {
            return !full && !closed;
        }

        @Override
        public void send(ByteBuffer header, int headerLength, Segments payload, int position, int length) {
            assertThat(hasRoom()).isTrue();
            ByteBuffer bytes = buffer(headerLength + length).put(0, header, 0, headerLength);
            payload.copyTo(position, bytes, headerLength, length);
            Packet packet = new Packet();
            packet.read(bytes, 0, bytes.capacity());
            sent.add(packet);
        }

        @Override
        public void flush() {}

        @Override
        public long sent() {
            return sent.size();
        }

        @Override
        public long delivered() {
            return sent.size();
        }

        @Override
        public void report(ObjLongConsumer<String> counters) {}

        @Override
        public void close() {
            closed = true;
        }
    }

    @Override
    public Address address() {
        return HERE.toAddress();
    }

    @Override
    public RawAddress rawAddress() {
        return HERE;
    }

    @Override
    public Path pathTo(Address peer) {
        return wire;
    }

    @Override
    public Path pathFrom(Path arrivedOn, RawAddress origin) {
        return wire;
    }

    @Override
    public void resume() {}

    @Override
    public Rdma rdma() {
        return null;
    }

    @Override
    public String nameOnThisHost(Address endpoint) {
        return null;
    }

    @Override
    public void close() {}

    /** Records the first byte of each message or write. */
    @Override
    public Inbound begin(Header header) {
        ByteBuffer memory = buffer(64);
        Inbound arrival = new Inbound() {
            @Override
            public void complete() {
                delivered.add((int) memory.get(0));
            }
        };
        arrival.bytes.set(memory, 0, (int) Math.min(64, header.kind == Header.READ ? header.remoteBytes() : 64));
        return arrival;
    }

    @Override
    public void lost(Failure cause) {
        losses.add(cause);
    }
}
