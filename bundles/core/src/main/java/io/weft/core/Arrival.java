package io.weft.core;

import io.weft.spi.Inbound;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Something from a peer that is reported in its turn, however early its bytes are all there. */
abstract class Arrival extends Inbound {
    final Node<Arrival> order = new Node<>(this);

    @Nullable
    PeerChannel channel;

    boolean done;

    final void start(PeerChannel from) {
        channel = from;
        done = false;
        from.peer.arrivals.append(order);
    }

    @Override
    public void complete() {
        done = true;
        Objects.requireNonNull(channel).peer.publishArrivals();
    }

    /** Reports it, with its failure if it has one, and recycles it. */
    abstract void publish();
}
