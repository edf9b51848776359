package io.weft.events;

import io.weft.api.Address;
import io.weft.messenger.Connection;
import io.weft.messenger.Messenger;
import io.weft.remote.bridge.Envelope;
import io.weft.remote.bridge.SharedMessenger;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.osgi.service.event.Event;
import org.osgi.service.event.EventAdmin;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Subscribes once to each other container, and gives its events to Event Admin. Thread-safe. */
final class Inbox implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Inbox.class);

    private final Messenger messenger;
    private final Address own;
    private final EventAdmin admin;
    private final Predicate<String> isWanted;
    /** For a while after a crash, discovery has both a container and its successor at one address. */
    private final List<Address> sources = new ArrayList<>();

    private final Map<Address, Connection> connections = new HashMap<>();

    Inbox(SharedMessenger shared, EventAdmin admin, Predicate<String> isWanted) {
        messenger = shared.messenger();
        own = shared.address();
        this.admin = admin;
        this.isWanted = isWanted;
    }

    synchronized void add(Address source) {
        sources.add(source);
        if (!source.equals(own) && !connections.containsKey(source)) {
            Connection connection = messenger.stayConnected(source);
            connections.put(source, connection);
            connection.subscribe(
                    Outbox.TOPIC,
                    (peer, bytes) -> deliver(source, bytes),
                    gap -> LOG.warn("events from {} may be missing: {}", source, gap.message()));
        }
    }

    synchronized void remove(Address source) {
        sources.remove(source);
        Connection connection = sources.contains(source) ? null : connections.remove(source);
        if (connection != null) {
            connection.close();
            LOG.info("discovery no longer has {}, so its events are missed until it does", source);
        }
    }

    private void deliver(Address source, ByteBuffer view) {
        byte[] bytes = new byte[view.remaining()];
        view.get(bytes);
        Envelope event = Envelope.read(bytes);
        if (event.body() instanceof String topic && isWanted.test(topic)) {
            event.headers().put(Outbox.ORIGIN, source.toString());
            // Posted events keep their order only within a thread, and the messenger has several.
            admin.sendEvent(new Event(topic, event.headers()));
        }
    }

    @Override
    public synchronized void close() {
        connections.values().forEach(Connection::close);
        connections.clear();
    }
}
