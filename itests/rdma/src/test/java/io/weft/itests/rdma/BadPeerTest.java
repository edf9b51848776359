package io.weft.itests.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.Weft;
import io.weft.spi.Header;
import io.weft.spi.support.HeaderCodec;
import io.weft.testing.Station;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A connected endpoint, whose sends are bare, poses as a reliable-datagram peer on the device model. */
@Timeout(300)
class BadPeerTest extends TwoStations {
    /** The magic, 32 slots and a port. */
    private static final byte[] GREETING = {'W', 'F', 'R', '1', 32, 0, 1, 0};

    private static final int FRAMES = 8;
    private static final int REPLY = 8;

    private static ByteBuffer packet(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static ByteBuffer frame(int kind, int length) {
        Header header = new Header();
        header.kind = kind;
        header.length = length;
        ByteBuffer packet = packet(FRAMES + HeaderCodec.size(header));
        HeaderCodec.write(header, packet, FRAMES);
        return packet;
    }

    @ParameterizedTest
    @ValueSource(strings = {"verbs", "mlx5"})
    void aBadPacketDropsOnlyItsConnection(String provider) {
        List<ByteBuffer> bad = List.of(
                packet(0),
                packet(FRAMES + 1),
                packet(FRAMES + 8),
                packet(FRAMES).putInt(0, Integer.MAX_VALUE),
                frame(REPLY, 0),
                frame(99, 0),
                frame(Header.MESSAGE, 100),
                frame(Header.MESSAGE, -1),
                frame(Header.MESSAGE, Integer.MAX_VALUE));
        open(hints(provider, EndpointType.RELIABLE_DATAGRAM));
        Domain raw = left.own(Weft.registry().openDomain(hints(provider, EndpointType.CONNECTED)));
        for (ByteBuffer packet : bad) {
            try (Endpoint impostor = raw.connect(right.address(), GREETING, EndpointOptions.defaults())) {
                impostor.send(packet, 0, packet.capacity(), Endpoint.ANY_PEER, 0);
                assertThat(right.event(Event.PeerDown.class).failure().code())
                        .as("after packet %d", bad.indexOf(packet))
                        .isEqualTo(ErrorCode.PROTOCOL);
            }
            moveOneByte();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"verbs", "mlx5"})
    void aPacketHasNoByteOfAMessageToAnotherPeer(String provider) {
        open(hints(provider, EndpointType.RELIABLE_DATAGRAM));
        try (Station impostor = new Station(Weft.registry().openDomain(hints(provider, EndpointType.CONNECTED)))) {
            impostor.connect(right.address(), GREETING);
            impostor.succeeds(impostor.send(frame(Header.MESSAGE, 0)));
            long caller = right.succeeds(right.receive(ByteBuffer.allocate(0))).peer();
            byte[] secret = new byte[100];
            Arrays.fill(secret, (byte) 7);
            right.pass(ByteBuffer.wrap(secret), left, ByteBuffer.allocate(secret.length));

            right.succeeds(right.send(caller, new byte[] {1}));
            int payload = frame(Header.MESSAGE, 1).capacity();
            assertThat(impostor.received(payload + Long.BYTES)).endsWith(1, 0, 0, 0, 0, 0, 0, 0);
        }
    }
}
