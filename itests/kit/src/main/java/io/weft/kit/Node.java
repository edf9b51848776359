package io.weft.kit;

import static io.weft.testing.Refusals.assertAccepted;
import static io.weft.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import io.weft.api.Access;
import io.weft.api.Address;
import io.weft.api.AddressVector;
import io.weft.api.AtomicOp;
import io.weft.api.Capability;
import io.weft.api.CompletionFlags;
import io.weft.api.CompletionQueue;
import io.weft.api.ConnectionRequest;
import io.weft.api.Counter;
import io.weft.api.Datatype;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.EventQueue;
import io.weft.api.FabricInfo;
import io.weft.api.FabricRegistry;
import io.weft.api.Handle;
import io.weft.api.Hints;
import io.weft.api.Limits;
import io.weft.api.Operation;
import io.weft.api.PassiveEndpoint;
import io.weft.api.RegionOptions;
import io.weft.api.WeftException;
import io.weft.api.internal.Kind;
import io.weft.api.internal.Modifiers;
import io.weft.api.internal.Posted;
import io.weft.testing.Await;
import io.weft.testing.Deadline;
import io.weft.testing.Done;
import io.weft.testing.Results;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;

/**
 * One side's handles for one check, with a ledger of what it posted: when the check ends, each operation must have
 * completed exactly once, and each handle must close. Not thread-safe.
 */
final class Node implements AutoCloseable {
    final Subject subject;
    final FabricRegistry registry;
    final Hints hints;
    final Domain domain;
    final FabricInfo info;
    final CompletionQueue queue;
    final EventQueue events;
    final AddressVector addresses;
    final Results results;
    final Operation op = new Operation();

    Endpoint endpoint;
    long peer = Chapter.ANY;

    /** The memory of the region registered last. */
    Block exposed;

    private final ArrayDeque<Handle> owned = new ArrayDeque<>();
    private final List<Node> companions = new ArrayList<>();
    private final Set<Long> transmits = new LinkedHashSet<>();
    private final Set<Long> receives = new LinkedHashSet<>();
    private final Map<Long, Block> targets = new HashMap<>();
    private long lastContext = 1L << 40;

    Node(Subject subject, Hints hints) {
        this.subject = subject;
        this.hints = hints;
        registry = subject.registry();
        domain = own(registry.openDomain(hints));
        info = domain.info();
        queue = own(domain.openCompletionQueue());
        events = own(domain.openEventQueue());
        addresses = own(domain.openAddressVector(AddressVector.Type.TABLE));
        results = new Results(queue, 16);
    }

    Limits limits() {
        return info.limits();
    }

    boolean has(Capability capability) {
        return info.has(capability);
    }

    boolean deviates(Deviation deviation) {
        return subject.deviates(deviation);
    }

    Counter counter() {
        return own(domain.openCounter());
    }

    /** Has a handle closed when the check ends. */
    <T extends Handle> T own(T handle) {
        owned.push(handle);
        return handle;
    }

    /** The newest handle of a type that it owns. */
    <T extends Handle> T last(Class<T> type) {
        return type.cast(owned.stream().filter(type::isInstance).findFirst().orElseThrow());
    }

    /** Another node in this process, on a domain of its own, which ends with this one. */
    Node companion() {
        Node companion = new Node(subject, hints);
        companions.add(companion);
        return companion;
    }

    EndpointOptions options() {
        return EndpointOptions.defaults()
                .withCompletions(queue)
                .withEvents(events)
                .withAddresses(addresses);
    }

    String open(EndpointOptions options) {
        endpoint = own(domain.openEndpoint(options));
        return address();
    }

    String open() {
        return open(options());
    }

    /** Opens an endpoint whose peer is at that address, and returns its own. */
    String openTo(String address) {
        open();
        meet(address);
        return address();
    }

    String address() {
        return endpoint.address().toString();
    }

    void meet(String address) {
        peer = endpoint.addresses().insert(Address.parse(address));
    }

    String listen() {
        return String.valueOf(own(domain.listen(EndpointOptions.defaults().withEvents(events)))
                .address());
    }

    void connect(String listener, byte[] data, EndpointOptions options) {
        endpoint = own(domain.connect(Address.parse(listener), data, options));
        peer = endpoint.connectedPeer();
    }

    void connect(String listener) {
        connect(listener, Chapter.NO_DATA, options());
    }

    void accept() {
        accept(Chapter.NO_DATA, options());
    }

    /** Accepts the next request, and returns the data that came with it. */
    byte[] accept(byte[] data, EndpointOptions options) {
        ConnectionRequest request = event(Event.ConnectionRequested.class).request();
        byte[] offered = request.data();
        assertThat(request.listener()).isSameAs(last(PassiveEndpoint.class));
        endpoint = own(request.accept(data, options));
        peer = endpoint.connectedPeer();
        assertThat(event(Event.Connected.class).endpoint()).isSameAs(endpoint);
        return offered;
    }

    /** The next event, which must be of that type. News of peers and routes is passed over. */
    <T extends Event> T event(Class<T> type) {
        Deadline deadline = new Deadline("the event " + type.getSimpleName());
        while (true) {
            Event event = deadline.await(events::poll);
            if (type.isInstance(event)) {
                return type.cast(event);
            }
            assertThat(event)
                    .as("event, while waiting for %s", type.getSimpleName())
                    .isInstanceOfAny(Event.PeerUp.class, Event.PeerDown.class, Event.RouteChanged.class);
        }
    }

    void forgetEvents() {
        Await.until("the last event", () -> events.poll() == null);
    }

    /** Drops the errors of silent operations, which no ledger counts. */
    void forgetErrors() {
        results.unclaimed().forEach(any -> results.next());
    }

    Block block(int size) {
        return block(Memory.DIRECT, size);
    }

    Block block(Memory memory, int size) {
        int capacity = size + 2 * Block.GUARD;
        return Block.within(
                switch (memory) {
                    // A slice, so that a provider that forgets the array's offset is caught.
                    case HEAP -> ByteBuffer.allocate(capacity + 8).slice(8, capacity);
                    case DIRECT -> ByteBuffer.allocateDirect(capacity);
                    case ALLOCATED -> own(domain.allocate(capacity)).buffer();
                });
    }

    /** Registers blank memory that peers can read and write. */
    Remote expose(Memory memory, int size) {
        return expose(memory, size, RegionOptions.allowing(Access.REMOTE_READ, Access.REMOTE_WRITE));
    }

    Remote expose(Memory memory, int size, RegionOptions options) {
        exposed = block(memory, size);
        if (memory == Memory.HEAP && deviates(Deviation.DIRECT_REGIONS_ONLY)) {
            assertRefused(ErrorCode.UNSUPPORTED, () -> domain.register(exposed.buffer(), 0, size, options));
            exposed = block(size);
        }
        return Remote.of(own(domain.register(exposed.buffer(), exposed.offset(), size, options)));
    }

    Operation sending(Block block) {
        return block.addTo(op.send(peer));
    }

    Operation sending(int size, int seed) {
        return sending(block(size).fill(seed));
    }

    Operation receiving(Block block) {
        return block.addTo(op.receive(Chapter.ANY));
    }

    Operation writing(Block block, Remote remote) {
        return remote.addTo(block.addTo(op.write(peer)));
    }

    Operation reading(Block block, Remote remote) {
        return remote.addTo(block.addTo(op.read(peer)));
    }

    /** Adds 1 to a word. */
    Operation adding(Remote word) {
        Block one = block(8).put(AtomicModel.encode(Datatype.INT64, 1));
        return word.addTo(one.addTo(op.atomic(peer, AtomicOp.SUM, Datatype.INT64)));
    }

    /** Reads a range into a new block, and waits for that. */
    Block read(Remote range) {
        Block block = block(range.length());
        complete(reading(block, range));
        return block;
    }

    /** Posts, and waits for success. */
    Done complete(Operation operation) {
        return ok(post(operation));
    }

    /** Posts under a new context, which it returns, waiting for room if need be. */
    long post(Operation operation) {
        long context = ++lastContext;
        operation.context(context);
        retry(() -> endpoint.post(operation));
        if ((Posted.modifiers(operation) & Modifiers.SILENT) == 0) {
            (Posted.kind(operation) == Kind.RECEIVE ? receives : transmits).add(context);
        }
        return context;
    }

    /** Repeats a post until it finds room. */
    void retry(BooleanSupplier post) {
        Deadline deadline = null;
        while (!post.getAsBoolean()) {
            deadline = deadline == null ? new Deadline("room to post") : deadline;
            results.drain();
            deadline.await(endpoint::await);
        }
    }

    long send(int size, int seed) {
        return post(sending(size, seed));
    }

    long send(int size, int seed, long tag) {
        return post(sending(size, seed).tag(tag));
    }

    long expect(int size) {
        return expect(block(size), op.receive(Chapter.ANY));
    }

    long expect(int size, long tag) {
        return expect(block(size), op.receive(Chapter.ANY).tag(tag));
    }

    /** Posts so many untagged receives, and returns their contexts. */
    long[] expectAll(int count, int size) {
        return LongStream.generate(() -> expect(size)).limit(count).toArray();
    }

    /** Posts a receive under a context that the check chooses, and that no ledger counts. */
    void expectAs(long context, Block block) {
        assertAccepted(endpoint.receive(block.buffer(), block.offset(), block.length(), Chapter.ANY, context));
    }

    long expect(Block block, Operation receive) {
        long context = post(block.addTo(receive));
        targets.put(context, block);
        return context;
    }

    /** Takes the block that a receive was given. */
    Block target(long context) {
        return targets.remove(context);
    }

    /** Waits for a receive, and checks that it holds that message and nothing else. */
    Done received(long context, int size, int seed) {
        Done done = ok(context).assertLength(size);
        assertThat(done).matches(it -> it.has(CompletionFlags.RECEIVE), "is a receive");
        target(context).part(0, size).assertHoldsAlone(seed);
        return done;
    }

    Done done(long context) {
        return strike(results.of(context));
    }

    Done next() {
        return strike(results.next());
    }

    Done ok(long context) {
        return done(context).assertCode(null);
    }

    Done failed(long context, ErrorCode code) {
        return done(context).assertCode(code);
    }

    Done cancel(long context) {
        assertThat(endpoint.cancel(context)).as("what cancel said").isTrue();
        return failed(context, ErrorCode.CANCELED);
    }

    private Done strike(Done done) {
        transmits.remove(done.context());
        receives.remove(done.context());
        return done;
    }

    /** Waits until every send, write, read and atomic has succeeded. */
    void settle() {
        List.copyOf(transmits).forEach(this::ok);
    }

    void settleAllBut(long context) {
        List.copyOf(transmits).stream().filter(other -> other != context).forEach(this::ok);
    }

    /** Checks that all that was sent succeeded, and that nothing completed unasked or twice. */
    void audit() {
        companions.forEach(Node::audit);
        settle();
        assertNoMore("completions that nothing accounts for");
    }

    void assertNoMore(String completions) {
        assertThat(results.unclaimed()).as(completions).isEmpty();
    }

    /** A check that caps the wait does not mind what that cuts off. A network may drop a peer's last words. */
    void closeEndpoint() {
        try {
            endpoint.close();
        } catch (WeftException loss) {
            String excuses =
                    deviates(Deviation.LOST_FAREWELL) ? "close.linger|(is|has) gone|took nothing" : "close.linger";
            assertThat(loss.getMessage()).containsPattern(excuses);
        }
    }

    /** Checks that closing the endpoint ends each receive that is left, once. */
    void auditClose() {
        companions.forEach(Node::auditClose);
        if (endpoint != null) {
            closeEndpoint();
        }
        for (long context : List.copyOf(receives)) {
            assertThat(done(context).code()).as("outcome of a receive at close").isNotNull();
        }
        assertNoMore("completions after close");
    }

    /** Closes all, newest first. A handle that was left open makes its parent refuse. */
    @Override
    public void close() {
        List<Runnable> steps = new ArrayList<>();
        companions.forEach(companion -> steps.add(companion::close));
        // An endpoint may hold a counter that was opened after it.
        owned.stream().filter(Endpoint.class::isInstance).forEach(handle -> steps.add(handle::close));
        owned.forEach(handle -> steps.add(handle::close));
        assertAll("closing", steps.stream().map(step -> step::run));
    }
}
