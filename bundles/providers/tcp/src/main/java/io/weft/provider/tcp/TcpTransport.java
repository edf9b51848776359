package io.weft.provider.tcp;

import io.weft.api.Address;
import io.weft.api.Failure;
import io.weft.spi.Channel;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Inbox;
import io.weft.spi.Transport;
import io.weft.spi.support.Sockets;
import io.weft.spi.support.TcpSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A reliable-datagram endpoint: a listener, and one connection for each peer. When two peers dial each other at once,
 * the connection dialled by the higher address survives. Used under the gate.
 */
final class TcpTransport implements Transport {
    private static final Comparator<InetSocketAddress> SENIORITY = Comparator.<InetSocketAddress, byte[]>comparing(
                    socket -> socket.getAddress().getAddress(), Arrays::compareUnsigned)
            .thenComparingInt(InetSocketAddress::getPort);

    private final TcpDomain domain;
    private final Owner owner;
    private final @Nullable SSLContext tls;
    private final Doorway doorway;
    private final Map<InetSocketAddress, Peer> peers = new HashMap<>();

    /** Peers only compare it. A real process id would be the same after each restart of a container. */
    private final int process = ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE);

    TcpTransport(TcpDomain domain, EndpointSpec spec, Owner owner) {
        this.domain = domain;
        this.owner = owner;
        tls = spec.tls();
        doorway = new Doorway(domain, spec, this::requested);
    }

    @Override
    public Address address() {
        return doorway.address();
    }

    @Override
    public Channel open(Address address, Inbox inbox) {
        Peer peer = new Peer(Sockets.destination(address.toSocketAddress()));
        peer.channel.deliverTo(inbox);
        peer.dial();
        peers.put(peer.address, peer);
        return peer.channel;
    }

    private void requested(Visitor visitor) {
        PeerCard card = PeerCard.decode(visitor.data());
        InetSocketAddress address = new InetSocketAddress(visitor.remote.getAddress(), card.port());
        int seniority = SENIORITY.compare(address, new InetSocketAddress(visitor.dialledHost, doorway.bound.getPort()));
        Peer known = seniority == 0 ? null : peers.get(address);
        if (known != null && known.channel.isDialling()) {
            if (seniority > 0) {
                known.admit(visitor, card);
            } else {
                visitor.reject(card.encode());
            }
            return;
        }
        if (known != null && known.dialled && known.process == card.process()) {
            // The loser of a crossing, which was slow to arrive.
            visitor.reject(card.encode());
            return;
        }
        if (known != null) {
            known.channel.retire();
            if (peers.containsKey(address)) {
                // Hearing of the loss, the owner has dialled again.
                requested(visitor);
                return;
            }
        }
        Peer peer = new Peer(address);
        Inbox inbox = owner.accept(Address.of(TcpProvider.NAME, address), peer.channel);
        if (inbox == null) {
            visitor.reject(card.encode());
            return;
        }
        peer.channel.deliverTo(inbox);
        peer.admit(visitor, card);
        // An endpoint that sends to itself holds both ends, and is known by the one that it dialled.
        peers.putIfAbsent(address, peer);
    }

    @Override
    public void close() {
        doorway.close();
    }

    private final class Peer implements Dial.Caller {
        final InetSocketAddress address;
        final TcpChannel channel;
        boolean dialled;
        int process;

        Peer(InetSocketAddress address) {
            this.address = address;
            channel = new TcpChannel(domain, address, () -> peers.remove(address, this));
        }

        void dial() {
            // The peer knows us by the connection's source address, which must therefore be the listener's.
            InetAddress host = doorway.bound.getAddress();
            InetSocketAddress local = host.isAnyLocalAddress() ? null : new InetSocketAddress(host, 0);
            PeerCard card = PeerCard.request(doorway.bound.getPort(), TcpTransport.this.process);
            channel.dial(new Dial(domain, new Dial.Call(local, address, tls, card.encode()), this));
        }

        void admit(Visitor visitor, PeerCard card) {
            process = card.process();
            PeerCard answer = card.answer(TcpTransport.this.process);
            visitor.admit(channel, answer.dialect(), answer.encode());
        }

        @Override
        public void answered(TcpSocket socket, Greeting answer) {
            if (answer.type() == Greeting.REFUSE) {
                // The peer's own request is on its way, or it has yet to see that an earlier connection ended.
                channel.redial();
                return;
            }
            PeerCard card = PeerCard.decode(answer.data());
            dialled = true;
            process = card.process();
            channel.start(socket, answer.frameOrder(), card.dialect(), null, new byte[0]);
        }

        @Override
        public void failed(Failure cause) {
            channel.lose(cause);
        }
    }
}
