package io.weft.messenger.session;

import io.weft.api.Failure;
import io.weft.messenger.Message;
import io.weft.messenger.Messenger.MultipartResponder;
import io.weft.messenger.Messenger.Responder;
import io.weft.messenger.Peer;
import io.weft.messenger.Viewer;
import io.weft.messenger.threads.Lane;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A messenger's handlers and listeners. Nothing that they throw gets past here. Thread-safe. */
public final class Handlers {
    private static final Logger LOG = LoggerFactory.getLogger(Handlers.class);

    public final Listeners<Consumer<Peer>> upListeners = new Listeners<>();
    public final Listeners<BiConsumer<Peer, Failure>> downListeners = new Listeners<>();

    private final TagTable<Handler> byTag = new TagTable<>();

    /** The responder gives an array, or a stage of one. With no lane, it runs in its peer's order. */
    public void respondTo(long tag, Responder<?> responder, @Nullable Lane lane) {
        Objects.requireNonNull(responder);
        byTag.put(
                tag,
                new Handler(tag, (peer, parts) -> responder.respond(new Message(peer, tag, parts.joined())), lane));
    }

    public void respondInParts(long tag, MultipartResponder responder, Lane lane) {
        Objects.requireNonNull(responder);
        byTag.put(tag, new Handler(tag, (peer, parts) -> responder.respond(peer, parts.arrays()), lane));
    }

    public void view(long tag, Viewer viewer) {
        byTag.put(tag, new Handler("tag " + tag, viewer));
    }

    public void remove(long tag) {
        byTag.remove(tag);
    }

    @Nullable
    Handler of(long tag) {
        return byTag.get(tag);
    }

    // These two go by index, which takes no memory.
    void up(Peer peer) {
        List<Consumer<Peer>> listeners = upListeners.snapshot();
        for (int i = 0; i < listeners.size(); i++) {
            try {
                listeners.get(i).accept(peer);
            } catch (Throwable thrown) {
                listenerFailed(thrown);
            }
        }
    }

    void down(Peer peer, Failure failure) {
        List<BiConsumer<Peer, Failure>> listeners = downListeners.snapshot();
        for (int i = 0; i < listeners.size(); i++) {
            try {
                listeners.get(i).accept(peer, failure);
            } catch (Throwable thrown) {
                listenerFailed(thrown);
            }
        }
    }

    static void listenerFailed(Throwable thrown) {
        try {
            LOG.warn("A peer listener failed", thrown);
        } catch (Throwable ignored) {
            // The log is all there is to tell, and the other listeners must still hear.
        }
    }
}
