package io.weft.messenger;

import io.weft.api.Address;
import io.weft.api.Failure;
import io.weft.api.Handle;
import io.weft.api.Route;
import io.weft.api.WeftException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * One connection to another messenger. It outlives provider swaps; once down it stays down, and a peer that restarted
 * is connected to anew. Thread-safe.
 *
 * <p>Sending copies the bytes, and only {@link #call} and {@link #put} block. A thread that waits on a future reads the
 * answer itself, and the future's stages run on a thread of this peer's own. Each future completes once, and fails
 * with a {@link io.weft.api.WeftException} whose code says whether the peer's handler ran:
 *
 * <ul>
 *   <li>it did not: {@code LIMIT} (too large, or a queue is full), {@code UNSUPPORTED} (no handler), {@code CLOSED};
 *   <li>it did, and threw or gave a reply that is too large: {@code REJECTED};
 *   <li>it may have, or may yet: {@code TIMED_OUT}, and every other code, which means that the peer is down.
 * </ul>
 */
@ProviderType
public interface Peer extends AutoCloseable {
    /** The most arrays in a request or a reply that is in parts. */
    int MOST_PARTS = 64;

    Address address();

    /** The rail in use; null on a plain provider, or while there is none. */
    @Nullable
    Route route();

    boolean isUp();

    /** Sends a message, with the options' timeout. The future completes when the peer's handler has returned. */
    CompletableFuture<Void> send(long tag, byte[] bytes);

    CompletableFuture<Void> send(long tag, byte[] bytes, Duration timeout);

    /** Sends a request, with the options' timeout. The future completes with the reply. */
    CompletableFuture<byte[]> request(long tag, byte[] bytes);

    CompletableFuture<byte[]> request(long tag, byte[] bytes, Duration timeout);

    /**
     * Sends a request in several arrays, which spares both sides from joining large ones. A {@linkplain
     * Messenger#onMultipartRequest multipart responder} gets them as they were cut, and any other handler joined. The
     * reply is as its responder cut it. Each part takes 4 bytes of the limit on a message, and their count 4 more.
     *
     * @throws IllegalArgumentException if there is no part, or over {@link #MOST_PARTS}
     */
    CompletableFuture<List<byte[]>> request(long tag, List<byte[]> parts, Duration timeout);

    /** Sends a request and waits for the reply, with the options' timeout. */
    byte[] call(long tag, byte[] bytes) throws InterruptedException;

    /**
     * Sends a request and waits for the reply. It is the quickest way, since this thread reads the reply itself. It
     * waits for room in the queue, within the same timeout.
     *
     * @throws WeftException as a future would fail
     * @throws InterruptedException and the handler may have run, or may yet
     */
    byte[] call(long tag, byte[] bytes, Duration timeout) throws InterruptedException;

    /** Waits for the reply to {@linkplain #request(long, List, Duration) a request in parts}, as the other calls do. */
    List<byte[]> call(long tag, List<byte[]> parts, Duration timeout) throws InterruptedException;

    /**
     * Sends the buffer's remaining bytes one way, with no answer and no garbage, and leaves its position alone. The
     * message keeps its order among the others, and is handled unless the peer goes down. What its handler throws is
     * logged at the peer.
     *
     * @return false, with nothing done, if the queue is full
     * @throws WeftException if it is too large, or the peer is closed or down
     */
    boolean offer(long tag, ByteBuffer bytes);

    /**
     * As {@link #offer}, but waits for room, within the options' timeout.
     *
     * @throws WeftException {@code LIMIT} if the time runs out, and as {@link #offer} does
     */
    void put(long tag, ByteBuffer bytes) throws InterruptedException;

    /**
     * Subscribes to one of the peer's {@linkplain Topic topics}, which need not be open yet. Its messages are handled in
     * order with the peer's others. A peer takes 1,024 subscriptions.
     *
     * @param onEnd hears, after the last message, that the peer has dropped the subscription or is down
     * @return completes once all that is published from then on will come, with a handle whose close unsubscribes
     */
    CompletableFuture<Handle> subscribe(String topic, Viewer viewer, Consumer<Failure> onEnd);

    /**
     * Waits until a message of that size would not find the queue full, as is so once the peer is closed or down.
     *
     * @return false if the time ran out first
     */
    boolean awaitRoom(int size, Duration timeout) throws InterruptedException;

    /**
     * Refuses new messages, and ends the connection once those under way in both directions are answered. It
     * gives up as {@link MessengerOptions#linger} says: then their futures fail, and it logs a warning. It does not wait.
     */
    @Override
    void close();
}
