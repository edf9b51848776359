package io.weft.provider.efa.udp;

import static io.weft.itests.fuzz.Fuzzing.oneIn;
import static io.weft.itests.fuzz.Fuzzing.twist;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.api.Address;
import io.weft.api.Failure;
import io.weft.itests.fuzz.Fuzzing;
import io.weft.itests.fuzz.ManualClock;
import io.weft.provider.efa.device.Device;
import io.weft.provider.efa.device.Path;
import io.weft.spi.Segments;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.DatagramChannel;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/**
 * Plays datagrams to efa's UDP layer, amid its own sends, timeouts and a full socket. It must present no datagram
 * twice, send none that is too long, and get all its packets delivered once the peer acknowledges honestly.
 */
public final class UdpFuzzer implements Device.Owner, Network {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    private static final int FIRST_SEQUENCE = -64;
    private static final int OWN_ID = 7;
    private static final ByteBuffer BYTES = ByteBuffer.allocate(UdpDevice.LARGEST_DATAGRAM);

    private static DatagramChannel usualSocket;
    private static DatagramChannel otherSocket;

    private final FuzzedDataProvider data;
    private final ManualClock clock = new ManualClock();
    private final int datagramSize;
    private final UdpDevice device;
    private final InetSocketAddress target;
    private final Segments payload = new Segments();
    private Session session = new Session(null);
    private boolean full;
    private boolean accepts = true;
    private int packets;

    /** What the fuzzer knows of the latest path. */
    private static final class Session {
        final UdpPath path;
        final Set<Integer> presented = new HashSet<>();
        int nextSequence = FIRST_SEQUENCE;
        int stamp;
        int acknowledged = FIRST_SEQUENCE;
        int theirEnd = FIRST_SEQUENCE;
        int theirStamp;

        Session(UdpPath path) {
            this.path = path;
        }

        boolean isOpen() {
            return path != null && !path.isClosed();
        }
    }

    private UdpFuzzer(FuzzedDataProvider data) {
        this.data = data;
        datagramSize = data.pickValue(new int[] {UdpDevice.SMALLEST_DATAGRAM, 1400, 8900, UdpDevice.LARGEST_DATAGRAM});
        device = new UdpDevice(clock.context, ANY_PORT, datagramSize, this, this);
        target = device.address().toSocketAddress();
        payload.set(BYTES, 0, BYTES.capacity());
    }

    public static void fuzzerInitialize() throws IOException {
        usualSocket = DatagramChannel.open().bind(ANY_PORT);
        otherSocket = DatagramChannel.open().bind(ANY_PORT);
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider data) throws IOException {
        UdpFuzzer fuzzer = new UdpFuzzer(data);
        try {
            while (data.remainingBytes() > 0) {
                fuzzer.step();
            }
            fuzzer.drain();
        } finally {
            fuzzer.device.close();
        }
    }

    private static void check(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(otherwise);
        }
    }

    private void step() throws IOException {
        if (!session.isOpen() && data.consumeBoolean()) {
            adopt(device.pathTo(Address.of("efa", (InetSocketAddress) usualSocket.getLocalAddress())));
        }
        switch (data.consumeInt(0, 11)) {
            case 0, 1, 2 -> sendPackets();
            case 3, 4, 5 -> play(dataDatagram());
            case 6, 7, 8 -> play(acknowledgement());
            case 9 -> timeOut();
            case 10 -> {
                full = oneIn(data, 4);
                accepts = !oneIn(data, 4);
                device.arm();
            }
            default -> {
                if (oneIn(data, 8)) {
                    play(oneIn(data, 2) ? header(Datagram.RESET, 0) : ByteBuffer.wrap(data.consumeBytes(40)));
                }
            }
        }
    }

    private void sendPackets() {
        int size = Fuzzing.size(data);
        for (int count = oneIn(data, 16) ? 1500 : data.consumeInt(1, 24); count > 0; count--) {
            if (session.isOpen() && session.path.hasRoom()) {
                session.path.send(BYTES, 4, payload, 0, Math.min(size, session.path.packetSize() - 4));
                session.path.flush();
            }
        }
    }

    private void timeOut() {
        if (session.isOpen() && session.path.outgoing.awaitsAcknowledgement()) {
            session.path.outgoing.timedOut(System.nanoTime());
        }
        clock.pass(Long.MAX_VALUE);
    }

    private ByteBuffer header(byte kind, int bodySize) {
        int underWay = session.theirEnd - session.acknowledged;
        session.acknowledged += Math.min(underWay, oneIn(data, 2) ? 0 : data.consumeInt(0, 31));
        ByteBuffer bytes = ByteBuffer.allocate(Datagram.BODY + bodySize).order(ByteOrder.LITTLE_ENDIAN);
        return Datagram.begin(bytes, kind, twist(data, OWN_ID), twist(data, session.isOpen() ? session.path.id : 0))
                .putInt(Datagram.STAMP, twist(data, ++session.stamp))
                .putInt(Datagram.ECHO, twist(data, session.theirStamp - data.consumeInt(0, 3)))
                .putInt(Datagram.ACKNOWLEDGED, twist(data, session.acknowledged - (oneIn(data, 8) ? 2 : 0)));
    }

    private ByteBuffer dataDatagram() {
        if (!session.isOpen()) {
            session = new Session(null);
        }
        int count = data.consumeInt(1, 3);
        int size = Math.min(Fuzzing.size(data), 16_000);
        int jump = oneIn(data, 4) ? data.consumeInt(-4, 4) : oneIn(data, 32) ? Datagram.WINDOW - 1 : 0;
        ByteBuffer bytes = header(Datagram.DATA, count * (Datagram.PACKET_PREFIX + size))
                .putInt(Datagram.SEQUENCE, twist(data, session.nextSequence + jump));
        session.nextSequence += jump == 0 ? 1 : 0;
        for (int at = Datagram.BODY; at < bytes.capacity(); at += Datagram.PACKET_PREFIX + size) {
            bytes.putShort(at, (short) twist(data, size));
        }
        return bytes;
    }

    private ByteBuffer acknowledgement() {
        byte[] bits = data.consumeBytes(data.consumeInt(0, 3));
        return header(Datagram.ACK, bits.length).put(Datagram.BODY, bits);
    }

    private void play(ByteBuffer datagram) throws IOException {
        byte[] bytes = new byte[datagram.capacity()];
        datagram.get(0, bytes);
        Fuzzing.damage(data, bytes);
        ByteBuffer played = ByteBuffer.wrap(
                oneIn(data, 64) ? Arrays.copyOf(bytes, Math.min(bytes.length, data.consumeInt(0, 40))) : bytes);
        packets = 0;
        present(oneIn(data, 32) ? otherSocket : usualSocket, played);
        if (packets > 0) {
            int sequence = played.order(ByteOrder.LITTLE_ENDIAN).getInt(Datagram.SEQUENCE);
            check(session.presented.add(sequence), "a datagram was presented twice");
        }
    }

    private void present(DatagramChannel socket, ByteBuffer datagram) throws IOException {
        socket.send(datagram, target);
        while (device.poll() == 0) {
            // Loopback loses nothing.
        }
    }

    private void drain() throws IOException {
        full = false;
        UdpPath path = session.path;
        for (int rounds = 0; session.isOpen() && path.delivered() != path.sent(); rounds++) {
            check(rounds <= Datagram.WINDOW && path.delivered() < path.sent(), "its packets are stuck");
            ByteBuffer bytes = ByteBuffer.allocate(Datagram.BODY).order(ByteOrder.LITTLE_ENDIAN);
            Datagram.begin(bytes, Datagram.ACK, path.remoteId == 0 ? OWN_ID : path.remoteId, path.id)
                    .putInt(Datagram.ECHO, session.theirStamp)
                    .putInt(Datagram.ACKNOWLEDGED, session.theirEnd);
            present(usualSocket, bytes);
            check(session.isOpen(), "an honest acknowledgement ended the path");
        }
    }

    /** The fuzzer follows one path, as RxR would with a limit of one peer. */
    private void adopt(Path path) {
        if (!path.equals(session.path)) {
            if (session.path != null) {
                session.path.close();
            }
            session = new Session((UdpPath) path);
        }
    }

    @Override
    public boolean send(DatagramChannel socket, ByteBuffer datagram, InetSocketAddress to) {
        check(datagram.remaining() >= Datagram.BODY && datagram.remaining() <= datagramSize, "a datagram's size");
        if (!full && datagram.get(Datagram.KIND) == Datagram.DATA) {
            session.theirEnd = Math.max(session.theirEnd, datagram.getInt(Datagram.SEQUENCE) + 1);
            session.theirStamp = datagram.getInt(Datagram.STAMP);
        }
        return !full;
    }

    @Override
    public boolean accepts(Path path) {
        return accepts || !path.equals(session.path);
    }

    @Override
    public void received(Path path, ByteBuffer packet, int offset, int length) {
        check(offset >= Datagram.BODY && offset + length <= packet.position(), "a packet lies outside its datagram");
        adopt(path);
        session.nextSequence = Math.max(session.nextSequence, FIRST_SEQUENCE + 1);
        packets++;
    }

    @Override
    public void written(Path path, int length, int value) {
        throw new AssertionError("udp has no writes");
    }

    @Override
    public void advanced(Path path) {}

    @Override
    public void broken(Path path, Failure cause) {}
}
