package io.weft.messenger;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.FabricRegistry;
import io.weft.api.Failure;
import io.weft.api.Handle;
import io.weft.api.Weft;
import io.weft.api.WeftException;
import java.util.List;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.osgi.annotation.versioning.ConsumerType;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Exchanges messages with peers that it connected to or accepted. Thread-safe.
 *
 * <pre>{@code
 * try (Messenger server = Messenger.open(); Messenger client = Messenger.open()) {
 *     server.onRequest(1, request -> ("hello, " + request.text()).getBytes(UTF_8));
 *     Address address = server.listen("weft://127.0.0.1:0");
 *     Peer peer = client.connect(address).join();
 *     System.out.println(new String(peer.request(1, "world".getBytes(UTF_8)).join(), UTF_8));
 * }
 * }</pre>
 *
 * <p>One peer's events and messages are handled in order, one at a time, on the messenger's threads. A handler may
 * block, even on a request to the same peer, and holds up that peer alone; only one that has been quick until then can
 * delay the others, for about a millisecond. A tag has one handler, the latest: set it before listening or connecting,
 * since a message with no handler fails at its sender.
 *
 * <p>The messages that wait or are being handled, in all messengers, are kept to a quarter of the heap and one message
 * more. Past that, they wait at their senders. When the JVM exits, what was sent is delivered first.
 */
@ProviderType
public interface Messenger extends AutoCloseable {
    /** Takes a message. What it throws fails the sender's future. Called from several threads at once. */
    @ConsumerType
    @FunctionalInterface
    interface Handler {
        void handle(Message message) throws Exception;
    }

    /** Answers a request. What it throws fails the sender's future. Called from several threads at once. */
    @ConsumerType
    @FunctionalInterface
    interface Responder<R> {
        R respond(Message request) throws Exception;
    }

    /** As a {@link Responder}, for requests and replies in parts. The arrays that it gets are its own. */
    @ConsumerType
    @FunctionalInterface
    interface MultipartResponder {
        CompletionStage<List<byte[]>> respond(Peer from, List<byte[]> parts) throws Exception;
    }

    /** Opens one with default options on a plain class path. In OSGi, use the {@link Messengers} service instead. */
    static Messenger open() {
        return open(Weft.registry(), MessengerOptions.defaults());
    }

    /** Opens one on a registry. The caller closes it, before that registry goes away. */
    static Messenger open(FabricRegistry registry, MessengerOptions options) {
        return ServiceLoader.load(MessengerFactory.class, Messenger.class.getClassLoader())
                .findFirst()
                .orElseThrow(() -> new WeftException(
                        ErrorCode.UNAVAILABLE, "weft-messenger's file in META-INF/services is not on the class path"))
                .open(registry, options);
    }

    /** Handles the messages with a tag. A request with that tag gets an empty reply. */
    void onMessage(long tag, Handler handler);

    /** As {@link #onMessage}, with no array made for a {@linkplain Peer#offer one-way} message. */
    void onView(long tag, Viewer viewer);

    /** Answers the requests with a tag. For a plain message with that tag, the reply is not sent. */
    void onRequest(long tag, Responder<byte[]> responder);

    /** As {@link #onRequest}, but the peer's next message is handled without waiting for the reply. */
    void onRequestAsync(long tag, Responder<CompletionStage<byte[]>> responder);

    /**
     * As {@link #onRequestAsync}, but outside the order of a peer's messages and events: the responder is called side by
     * side, and one that blocks holds up no other tag.
     *
     * @param mostRunning how many calls of the responder may be under way, for all peers together
     * @param mostWaiting how many more requests may wait; the next fails at its sender with {@code LIMIT}
     */
    void onConcurrentRequest(long tag, int mostRunning, int mostWaiting, Responder<CompletionStage<byte[]>> responder);

    /**
     * As {@link #onConcurrentRequest}, but a request comes {@linkplain Peer#request(long, List, java.time.Duration) in
     * the parts that were sent}, and the reply leaves in parts. A sender that takes one array gets those joined.
     */
    void onMultipartRequest(long tag, int mostRunning, int mostWaiting, MultipartResponder responder);

    /** Leaves a tag with no handler, also for the messages that have arrived and wait. */
    void removeHandler(long tag);

    /**
     * Adds a listener that hears of each new peer, before its first message.
     *
     * @return a handle whose close removes the listener; it may still hear of an event that is under way
     */
    Handle onPeerUp(Consumer<Peer> listener);

    /**
     * Adds a listener that hears of each peer that ends, after its last message.
     *
     * @return a handle whose close removes the listener; it may still hear of an event that is under way
     */
    Handle onPeerDown(BiConsumer<Peer, Failure> listener);

    /**
     * Accepts peers at an address, such as {@code weft://0.0.0.0:7000}, until it is closed.
     *
     * @return the address, with the port that was chosen for port 0
     * @throws WeftException if it cannot listen there
     */
    Address listen(Address local);

    default Address listen(String local) {
        return listen(Address.parse(local));
    }

    /** Connects, within the setting {@code connect.timeout}. It blocks only to look up a host name. */
    CompletableFuture<Peer> connect(Address remote);

    default CompletableFuture<Peer> connect(String remote) {
        return connect(Address.parse(remote));
    }

    /** Connects in the background, and again whenever that peer is down. */
    Connection stayConnected(Address remote);

    default Connection stayConnected(String remote) {
        return stayConnected(Address.parse(remote));
    }

    /**
     * Opens a topic to publish on.
     *
     * @throws WeftException {@code IN_USE} if one of that name is open
     */
    Topic openTopic(String name, Topic.WhenFull whenFull);

    /** The peers that are up. */
    List<Peer> peers();

    /**
     * Stops listening and closes every peer as {@link Peer#close} does, and lets the handlers take what has arrived.
     * Only when it gives up, by the same rule, does it interrupt them. It waits for all that, unless it is called from a handler, a listener or a future's stage.
     */
    @Override
    void close();
}
