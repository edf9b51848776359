package io.weft.provider.efa.rxr;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.itests.fuzz.Puppet;
import io.weft.provider.efa.device.Device;
import io.weft.provider.efa.device.Path;
import io.weft.provider.efa.device.RawAddress;
import io.weft.provider.efa.device.Rdma;
import io.weft.provider.efa.device.Registration;
import io.weft.spi.Segments;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjLongConsumer;

/** A device with one peer, the fuzzer. It checks what RxR gives it, and keeps that for the fuzzer to answer. */
final class PuppetDevice implements Device, Rdma {
    static final RawAddress PEER = new RawAddress(2, 2, 2, 0x222);
    static final int PACKET_SIZE = 2048;

    private static final RawAddress HERE = new RawAddress(1, 1, 1, 0x111);
    private static final int WORK_DEPTH = 3;

    final List<Packet> heard = new ArrayList<>();
    final List<Work> work = new ArrayList<>();
    Wire wire = new Wire();
    boolean full;
    boolean refusesMemory;

    private final boolean reads;
    private final boolean writes;
    private final ByteBuffer scratch = ByteBuffer.allocate(PACKET_SIZE).order(ByteOrder.LITTLE_ENDIAN);

    /** The length of each open registration, by its key. Each starts at address 0. */
    private final Map<Integer, Integer> registered = new HashMap<>();

    private int lastKey;
    private String fault;

    PuppetDevice(boolean reads, boolean writes) {
        this.reads = reads;
        this.writes = writes;
    }

    /** Notes a fault for the end, since RxR and core catch what is thrown here. */
    private void check(boolean holds, String otherwise) {
        fault = holds || fault != null ? fault : otherwise;
    }

    void checkEnd() {
        assertThat(fault).isNull();
        assertThat(registered).as("registrations left open").isEmpty();
    }

    void returnWork(int index, Failure failure) {
        work.remove(index).returned(failure);
    }

    final class Wire extends Path {
        long sent;
        long delivered;
        boolean closed;

        @Override
        public Address address() {
            return Puppet.PEER;
        }

        @Override
        public int connectionId() {
            return PEER.connectionId();
        }

        @Override
        public int packetSize() {
            return PACKET_SIZE;
        }

        @Override
        public boolean hasRoom() {
            return !full && !closed;
        }

        @Override
        public void send(ByteBuffer header, int headerLength, Segments payload, int position, int length) {
            check(hasRoom(), "a packet was sent with no room");
            check(headerLength + length <= PACKET_SIZE, "a packet is too long");
            check(length >= 0 && position + length <= payload.length(), "a packet has bytes from outside its payload");
            payload.copyTo(position, scratch.put(0, header, 0, headerLength), headerLength, length);
            sent++;
            try {
                Packet packet = new Packet();
                packet.read(scratch, 0, headerLength + length);
                heard.add(packet);
            } catch (WeftException malformed) {
                check(false, malformed.getMessage());
            }
        }

        @Override
        public void flush() {}

        @Override
        public long sent() {
            return sent;
        }

        @Override
        public long delivered() {
            return delivered;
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
        return new Address(Puppet.NAME, "127.0.0.1", 2);
    }

    @Override
    public RawAddress rawAddress() {
        return HERE;
    }

    @Override
    public Path pathTo(Address peer) {
        if (wire.closed) {
            wire = new Wire();
        }
        return wire;
    }

    @Override
    public Path pathFrom(Path arrivedOn, RawAddress origin) {
        return origin.equals(PEER) ? pathTo(Puppet.PEER) : null;
    }

    @Override
    public void resume() {}

    @Override
    public Rdma rdma() {
        return reads ? this : null;
    }

    @Override
    public String nameOnThisHost(Address endpoint) {
        return null;
    }

    @Override
    public void close() {}

    @Override
    public boolean writes() {
        return writes;
    }

    @Override
    public int largestWork() {
        return Integer.MAX_VALUE;
    }

    @Override
    public boolean register(Path user, ByteBuffer buffer, int offset, int length, Use use, Registration answer) {
        check(answer.handle == 0, "a registration was overwritten");
        if (!refusesMemory) {
            answer.handle = ++lastKey;
            answer.address = 0;
            answer.localKey = lastKey;
            registered.put(lastKey, length);
        }
        return !refusesMemory;
    }

    @Override
    public void release(Registration registration) {
        registered.remove((int) registration.handle);
        registration.handle = 0;
    }

    @Override
    public void revoke(Registration registration) {
        release(registration);
    }

    @Override
    public boolean start(Path path, Work started) {
        check(
                started.length > 0
                        && started.localAddress >= 0
                        && started.localAddress + started.length <= registered.getOrDefault(started.localKey, 0),
                "the device was sent outside its registered memory");
        return work.size() < WORK_DEPTH && work.add(started);
    }
}
