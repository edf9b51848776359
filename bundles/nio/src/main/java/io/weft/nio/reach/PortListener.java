package io.weft.nio.reach;

import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamListener;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Weft's listener beside a TCP port. Thread-safe. */
public final class PortListener {
    private static final Logger LOG = LoggerFactory.getLogger(PortListener.class);

    /**
     * A connection that it took.
     *
     * @param stream carries it
     * @param addresses are its TCP addresses
     */
    public record Caller(Held<StreamEndpoint> stream, AddressPair addresses) {}

    public final Held<StreamListener> listener;

    private final InetSocketAddress bound;
    private @Nullable Path published;

    PortListener(Held<StreamListener> listener, InetSocketAddress bound, @Nullable Path published) {
        this.bound = bound;
        this.listener = listener;
        this.published = published;
    }

    /** Null if none is waiting. It throws once the listener has ended. */
    public synchronized @Nullable Caller accept() {
        for (StreamEndpoint stream; (stream = listener.handle.accept()) != null; stream.abort()) {
            AddressPair addresses = AddressPair.of(stream, bound);
            if (addresses != null) {
                return new Caller(listener.beside(stream), addresses);
            }
        }
        return null;
    }

    /** Called before the TCP port is given up, whose next owner may publish the same name. */
    public synchronized void close() {
        try {
            if (published != null) {
                Files.deleteIfExists(published);
            }
        } catch (IOException fault) {
            LOG.warn("cannot remove {}", published, fault);
        }
        published = null;
        listener.release(StreamListener::close);
    }
}
