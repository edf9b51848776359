package io.weft.itests.rdma;

import io.weft.api.EndpointType;
import io.weft.api.Hints;
import io.weft.api.MemoryRegion;
import io.weft.api.Weft;
import io.weft.testing.Await;
import io.weft.testing.Bytes;
import io.weft.testing.Station;
import java.nio.ByteBuffer;

/** Two stations of one provider in this process, each on its own domain, which know each other. */
final class Two implements AutoCloseable {
    final Station left;
    final Station right;

    Two(String provider, EndpointType type) {
        this(Hints.any().withProvider(provider).withType(type));
    }

    Two(Hints hints) {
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

    @Override
    public void close() {
        try (left) {
            right.close();
        }
    }
}
