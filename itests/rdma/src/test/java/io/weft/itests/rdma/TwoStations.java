package io.weft.itests.rdma;

import io.weft.api.EndpointType;
import io.weft.api.Hints;
import io.weft.api.MemoryRegion;
import io.weft.api.Weft;
import io.weft.testing.Await;
import io.weft.testing.Bytes;
import io.weft.testing.Station;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** Tests between two stations of one provider in this process, each on its own domain. */
abstract class TwoStations {
    Station left;
    Station right;

    static Hints hints(String provider, EndpointType type) {
        return Hints.any().withProvider(provider).withType(type);
    }

    /** Opens both, once in a test, and makes each the other's peer. */
    void open(Hints hints) {
        left = new Station(Weft.registry().openDomain(hints));
        right = new Station(Weft.registry().openDomain(hints));
        left.meet(right);
    }

    /** Moves a message of new bytes from left to right, and checks it. */
    void move(ByteBuffer from, ByteBuffer to) {
        left.pass(Bytes.filled(from, from.getLong(0)), right, to);
    }

    void moveOneByte() {
        left.pass(ByteBuffer.wrap(new byte[] {1}), right, ByteBuffer.allocate(1));
    }

    /** Writes zeros from the left, until the card has done that with no packet. */
    void writeUntilTheCardDoes(MemoryRegion region) {
        Await.until("the card writes", () -> {
            long packets = left.counter("verbs.packets");
            left.succeeds(left.write(ByteBuffer.allocate(8), region, 0));
            return left.counter("verbs.packets") == packets;
        });
    }

    @AfterEach
    @Timeout(300)
    void close() {
        if (left != null) {
            try (Station last = left) {
                right.close();
            }
        }
    }
}
