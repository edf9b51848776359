package io.weft.provider.efa;

import io.weft.provider.efa.udp.Network;
import io.weft.spi.Description;
import io.weft.spi.DomainContext;
import io.weft.spi.Offer;
import io.weft.spi.Provider;
import io.weft.spi.Setting;
import io.weft.spi.Settings;
import io.weft.spi.TransportDomain;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Random;

/** The efa provider on a network that loses, repeats and delays a tenth of its datagrams each. */
public final class LossyProvider implements Provider {
    static final String NAME = "lossyefa";
    static final Setting<String> SEED = Setting.text("lossyefa.seed", "1", "Decides which datagrams suffer.");

    @Override
    public Description description() {
        return new Description(NAME, true, "a test");
    }

    @Override
    public List<Setting<?>> settings() {
        return List.of(SEED);
    }

    @Override
    public List<Offer> offers(Settings settings) {
        return List.of(EfaProvider.UDP);
    }

    @Override
    public TransportDomain openDomain(Offer offer, DomainContext context) {
        Random random = new Random(Long.parseLong(context.settings().get(SEED)));
        return new EfaDomain(context, EfaProvider.udp(context, new LossyNetwork(random)));
    }

    private static final class LossyNetwork implements Network {
        private record Delayed(DatagramChannel socket, ByteBuffer bytes, InetSocketAddress target, long due) {}

        private final Random random;
        private final PriorityQueue<Delayed> delayed = new PriorityQueue<>(Comparator.comparingLong(Delayed::due));
        private long sent;

        LossyNetwork(Random random) {
            this.random = random;
        }

        @Override
        public boolean send(DatagramChannel socket, ByteBuffer datagram, InetSocketAddress target) throws IOException {
            int fate = random.nextInt(10);
            if (fate == 1 || fate == 2) {
                ByteBuffer copy = ByteBuffer.allocate(datagram.remaining()).put(datagram.duplicate());
                delayed.add(new Delayed(socket, copy.flip(), target, sent + 2 + random.nextInt(8)));
            }
            if (fate >= 2) {
                socket.send(datagram, target);
            }
            for (sent++; !delayed.isEmpty() && delayed.peek().due <= sent; ) {
                Delayed late = delayed.remove();
                if (late.socket.isOpen()) {
                    late.socket.send(late.bytes, late.target);
                }
            }
            return true;
        }
    }
}
