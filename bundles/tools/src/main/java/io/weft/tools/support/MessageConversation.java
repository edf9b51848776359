package io.weft.tools.support;

import io.weft.api.Address;
import io.weft.api.Capability;
import io.weft.api.CompletionError;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.FabricRegistry;
import io.weft.api.Failure;
import io.weft.api.Hints;
import io.weft.api.PeerStatus;
import io.weft.api.ReceiveContext;
import io.weft.api.Route;
import io.weft.api.WeftException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Two commands' talk over one reliable-datagram endpoint each: notes for control, and a tag of their own for data, so
 * that a third party's messages never mix with theirs. It needs only tagged messages. Not thread-safe.
 *
 * <pre>
 * tag bits | 59..36 session | 35..34 kind: viewed, hello, note or data | 33..0 free for the data's owner |
 * </pre>
 */
public final class MessageConversation implements Conversation {
    /** The bits of {@link #dataTag} that its user may set. */
    public static final long FREE_BITS = (1L << 34) - 1;

    private static final long VIEWED = 0;
    private static final long HELLO = 1L << 34;
    private static final long NOTE = 2L << 34;
    private static final long DATA = 3L << 34;
    private static final int ID_SHIFT = 36;
    private static final int MAX_ID = (1 << 24) - 1;
    // Data operations have contexts of 0 and more.
    private static final long NOTE_SENT = -1;
    private static final long NOTE_RECEIVED = -2;

    private static final Duration NAP = Duration.ofMillis(50);
    private static final Duration FAREWELL_LIMIT = Duration.ofSeconds(2);
    private static final int MAX_ERROR_LENGTH = 1000;
    private static final int SPINS_PER_LOOK = 1 << 14;

    /** Takes the completions of data operations. */
    public interface DataHandler {
        void completed(Completions batch, int index);
    }

    private final Endpoint endpoint;
    private final CompletionQueue queue;
    private final Completions batch;
    private final ByteBuffer incoming = ByteBuffer.allocate(Note.MAX_BYTES);
    private DataHandler dataHandler = (completions, index) -> {};
    private Consumer<Event> eventHandler = event -> {};
    private long peer = ReceiveContext.ANY_PEER;
    private long id;
    private boolean spinning;
    private boolean expecting;
    private int notesUnsent;
    private @Nullable Note arrived;
    private long source = ReceiveContext.ANY_PEER;
    private @Nullable Failure peerLoss;
    private long lastActivityNs = System.nanoTime();

    /** Opens an endpoint, which then either {@link #call}s or {@link #accept}s. */
    public MessageConversation(FabricRegistry registry, Hints hints) {
        this(registry.openEndpoint(hints));
    }

    /** One whose messages of the {@link #viewedTag} go to its endpoint's view queue. */
    public static MessageConversation withViews(FabricRegistry registry, Hints hints) {
        return new MessageConversation(registry.openEndpoint(
                hints, domain -> EndpointOptions.defaults().withViews(domain.openViewQueue(VIEWED, ~DATA))));
    }

    private MessageConversation(Endpoint endpoint) {
        this.endpoint = endpoint;
        queue = endpoint.completions();
        batch = queue.newBatch(64);
    }

    @Override
    public Note call(Address address, String purpose, Note hello) throws InterruptedException {
        peer = endpoint.addresses().insert(address);
        id = ThreadLocalRandom.current().nextInt(MAX_ID) + 1L;
        send(HELLO, hello.with("purpose", purpose).with("session", id).with("address", endpoint.address()));
        return hear();
    }

    @Override
    public Note accept(String purpose) throws InterruptedException {
        while (true) {
            Note hello = receive(HELLO);
            id = hello.number("session", 1, MAX_ID);
            // The source is the better name: the caller's own address may be one that only its host reaches.
            peer = endpoint.info().has(Capability.SOURCE) && source != ReceiveContext.ANY_PEER
                    ? source
                    : endpoint.addresses().insert(Address.parse(hello.text("address")));
            if (hello.text("purpose").equals(purpose)) {
                return hello;
            }
            tell(new Note().with("error", "it is waiting for " + purpose));
            peer = ReceiveContext.ANY_PEER;
        }
    }

    @Override
    public Address address() {
        return endpoint.address();
    }

    @Override
    public ByteBuffer allocate(int size) {
        return endpoint.domain().allocate(size).buffer();
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    public long peer() {
        return peer;
    }

    public long dataTag() {
        return id << ID_SHIFT | DATA;
    }

    public long viewedTag() {
        return id << ID_SHIFT | VIEWED;
    }

    /** The rail to the peer; null on a plain provider, or while there is none. Thread-safe once there is a peer. */
    public @Nullable Route route() {
        for (PeerStatus status : endpoint.peers()) {
            if (status.peer() == peer) {
                return status.route();
            }
        }
        return null;
    }

    @Override
    public String carrier() {
        Route route = route();
        return endpoint.info().provider() + (route == null ? "" : " over " + route.provider());
    }

    public void onData(DataHandler handler) {
        dataHandler = handler;
    }

    public void onEvent(Consumer<Event> handler) {
        eventHandler = handler;
    }

    @Override
    public void spin(boolean spin) {
        spinning = spin;
    }

    /** Sends a note, and waits until it has left. */
    @Override
    public void tell(Note note) throws InterruptedException {
        send(id << ID_SHIFT | NOTE, note);
    }

    /** Posts the receive for the next note, so that {@link #pump} sees the peer's failure while data flows. */
    public void expect() throws InterruptedException {
        post(id << ID_SHIFT | NOTE);
    }

    @Override
    public Note hear() throws InterruptedException {
        return receive(id << ID_SHIFT | NOTE);
    }

    /** Waits until {@link #hear} has a note, for as long as the peer lives. */
    public void outwait() throws InterruptedException {
        expect();
        while (arrived == null) {
            lastActivityNs = System.nanoTime();
            pump();
        }
    }

    /** Runs this side's part. If that fails, the peer is told why, so that it does not wait. */
    @Override
    public <T> T converse(Part<T> part) throws IOException, InterruptedException {
        try {
            return part.run();
        } catch (IOException | InterruptedException | RuntimeException failure) {
            abort(failure);
            throw failure;
        }
    }

    private void abort(Exception cause) {
        if (peer == ReceiveContext.ANY_PEER || peerLoss != null) {
            return;
        }
        String reason = Text.explain(cause);
        byte[] note = new Note()
                .with("error", reason.substring(0, Math.min(reason.length(), MAX_ERROR_LENGTH)))
                .encode();
        try {
            boolean pending =
                    endpoint.sendTagged(ByteBuffer.wrap(note), 0, note.length, peer, id << ID_SHIFT | NOTE, NOTE_SENT);
            long deadline = System.nanoTime() + FAREWELL_LIMIT.toNanos();
            while (pending && System.nanoTime() - deadline < 0) {
                int count = queue.poll(batch, NAP);
                pending = count != CompletionQueue.ERROR_AVAILABLE;
                for (int i = 0; i < count; i++) {
                    pending &= batch.context(i) != NOTE_SENT;
                }
            }
        } catch (WeftException alsoFailed) {
            cause.addSuppressed(alsoFailed);
        } catch (InterruptedException interrupt) {
            Thread.currentThread().interrupt();
        }
    }

    private void send(long tag, Note note) throws InterruptedException {
        byte[] bytes = note.encode();
        lastActivityNs = System.nanoTime();
        postSend(ByteBuffer.wrap(bytes), tag, NOTE_SENT);
        notesUnsent++;
        while (notesUnsent > 0) {
            pump();
        }
    }

    private void post(long tag) throws InterruptedException {
        if (!expecting && arrived == null) {
            postReceive(incoming, tag, 0, NOTE_RECEIVED);
            expecting = true;
        }
    }

    private Note receive(long tag) throws InterruptedException {
        lastActivityNs = System.nanoTime();
        post(tag);
        while (arrived == null) {
            pump();
        }
        Note note = arrived;
        arrived = null;
        return note;
    }

    /** Sends a buffer up to its limit, once the endpoint has room. */
    public void postSend(ByteBuffer message, long tag, long context) throws InterruptedException {
        while (!endpoint.sendTagged(message, 0, message.limit(), peer, tag, context)) {
            pump();
        }
    }

    /** Posts a whole buffer for a message from anyone, once the endpoint has room. */
    public void postReceive(ByteBuffer into, long tag, long ignore, long context) throws InterruptedException {
        while (!endpoint.receiveTagged(into, 0, into.capacity(), ReceiveContext.ANY_PEER, tag, ignore, context)) {
            pump();
        }
    }

    /** Handles the next completions, after a short wait if there are none. */
    public void pump() throws InterruptedException {
        int count = spinning ? spinForCompletions() : queue.poll(batch, NAP);
        if (count == CompletionQueue.ERROR_AVAILABLE) {
            throw failure();
        }
        for (int i = 0; i < count; i++) {
            if (batch.context(i) == NOTE_SENT) {
                notesUnsent--;
            } else if (batch.context(i) == NOTE_RECEIVED) {
                noteArrived(i);
            } else {
                dataHandler.completed(batch, i);
            }
        }
        if (count > 0) {
            lastActivityNs = System.nanoTime();
            readEvents();
        } else {
            checkIdle(lastActivityNs);
        }
    }

    private int spinForCompletions() {
        int count = 0;
        for (int i = 0; i < SPINS_PER_LOOK && count == 0; i++) {
            count = queue.poll(batch);
        }
        return count;
    }

    private void noteArrived(int index) {
        expecting = false;
        source = batch.peer(index);
        Note note = Note.decode(incoming.array(), batch.length(index));
        if (note.has("error")) {
            peerLoss = new Failure(ErrorCode.REJECTED, Text.printable(note.text("error")));
            throw new CommandFailure("the peer gave up: " + peerLoss.message());
        }
        arrived = note;
    }

    /**
     * Fails if waiting any longer is pointless. Call it when a poll found nothing: a peer's loss counts only at the
     * next call, so that what it sent last is read first.
     */
    public void checkIdle(long sinceNs) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        if (peerLoss != null) {
            throw new CommandFailure("lost the peer: " + Text.printable(peerLoss.message()));
        }
        readEvents();
        if (peer != ReceiveContext.ANY_PEER && System.nanoTime() - sinceNs > SILENCE_LIMIT.toNanos()) {
            throw new CommandFailure("the peer did not answer for " + SILENCE_LIMIT.toSeconds() + " s");
        }
    }

    private void readEvents() {
        for (Event event; (event = endpoint.events().poll()) != null; ) {
            eventHandler.accept(event);
            if (event instanceof Event.Ended ended) {
                throw ended.failure().toException();
            } else if (event instanceof Event.PeerDown down && down.peer() == peer) {
                peerLoss = down.failure();
            }
        }
    }

    /** Takes the error at the head of the completion queue. The peer's own reason is better, if it sent one. */
    public CommandFailure failure() {
        CompletionError error = Objects.requireNonNull(queue.readError());
        peerLoss = error.code() == ErrorCode.TRUNCATED ? null : error.failure();
        for (int count; expecting && (count = queue.poll(batch)) != 0; ) {
            if (count == CompletionQueue.ERROR_AVAILABLE) {
                queue.readError();
            }
            for (int i = 0; i < count; i++) {
                if (batch.context(i) == NOTE_RECEIVED) {
                    noteArrived(i);
                }
            }
        }
        return new CommandFailure(Text.printable(error.failure().message()));
    }

    @Override
    public void close() {
        endpoint.close();
    }
}
