package io.weft.core.handles;

import io.weft.api.Address;
import io.weft.api.AddressVector;
import io.weft.api.Capability;
import io.weft.api.CompletionQueue;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.EventQueue;
import io.weft.api.FabricInfo;
import io.weft.api.Failure;
import io.weft.api.MulticastGroup;
import io.weft.api.Operation;
import io.weft.api.PeerStatus;
import io.weft.api.ViewQueue;
import io.weft.api.WeftException;
import io.weft.api.internal.Modifiers;
import io.weft.api.internal.Posted;
import io.weft.core.endpoint.Peers;
import io.weft.core.endpoint.Receiver;
import io.weft.core.endpoint.Wiring;
import io.weft.core.match.Matcher;
import io.weft.core.match.ReceiveRequest;
import io.weft.core.memory.RemoteAccesses;
import io.weft.core.operations.Checks;
import io.weft.core.peers.AddressTable;
import io.weft.core.peers.Destination;
import io.weft.core.peers.Drain;
import io.weft.core.peers.LostSends;
import io.weft.core.queues.CompletionRing;
import io.weft.core.queues.Events;
import io.weft.core.queues.Tallies;
import io.weft.core.send.SendQueue;
import io.weft.core.send.Sender;
import io.weft.core.view.Pages;
import io.weft.spi.Connection;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Inbox;
import io.weft.spi.Transport;
import io.weft.spi.TransportEndpoint;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An endpoint of any message type. Its public methods are thread-safe. */
final class CoreEndpoint extends PostingHandle implements Endpoint {
    private static final Failure ENDPOINT_CLOSED = new Failure(ErrorCode.CANCELED, "the endpoint was closed");
    private static final Failure SHUT_DOWN = new Failure(ErrorCode.DISCONNECTED, "the connection was shut down");
    private static final int INJECT = Modifiers.INJECT | Modifiers.SILENT;

    final Peers peers;
    final LostSends lostSends;
    private final FabricInfo info;
    private final Bindings bindings;
    private final Sender sender;
    private final Receiver receiver;
    private final Matcher matcher;
    private final boolean sharesMatcher;
    private boolean closing;
    private volatile boolean ownsDomain;

    private CoreEndpoint(CoreDomain domain, FabricInfo info, EndpointOptions options) {
        super(domain, info);
        this.info = info;
        bindings = Bindings.of(domain, info, options);
        bindings.handles().forEach(this::dependOn);
        Tallies tallies = bindings.tallies();
        Events events = bindings.events().events;
        CompletionRing sent = bindings.completions().ring;
        CompletionRing received = bindings.receiveCompletions().ring;
        CoreSharedReceiveContext shared = bindings.shared();
        sharesMatcher = shared != null;
        matcher = shared != null ? shared.matcher : new Matcher(received, tallies, stack.settings, stack);
        sender = new Sender(
                sent,
                tallies,
                checks,
                stack.settings,
                stack,
                stack.allocations::lend,
                counter -> domain.own(counter, CoreCounter.class).triggers);
        lostSends = new LostSends(events, sent);
        RemoteAccesses accesses = new RemoteAccesses(stack.regions, received);
        Pages views = bindings.views() == null ? null : bindings.views().pages;
        AddressTable addresses = bindings.addresses().table;
        peers = new Peers(
                new Wiring(this, info, stack, addresses, events, tallies, sender, matcher, views, accesses, lostSends),
                sharesMatcher);
        receiver = peers.receiver;
    }

    static CoreEndpoint connectionless(CoreDomain domain, EndpointSpec spec, EndpointOptions options) {
        return new CoreEndpoint(domain, domain.fabric().info(spec.type()), options).start(peers -> peers.open(spec));
    }

    static CoreEndpoint connected(
            CoreDomain domain,
            Destination remote,
            EndpointOptions options,
            BiFunction<Address, Inbox, Connection> opener) {
        return new CoreEndpoint(domain, domain.fabric().info(EndpointType.CONNECTED), options)
                .start(peers -> peers.connect(remote, opener));
    }

    private CoreEndpoint start(Consumer<Peers> opener) {
        try {
            opener.accept(peers);
            return this;
        } catch (RuntimeException fault) {
            discard();
            throw fault;
        }
    }

    void ownDomain() {
        ownsDomain = true;
    }

    // Posting.

    private void requireUsable() {
        requireNotClosing();
        stack.requireRunning();
    }

    private void requireNotClosing() {
        if (closing) {
            throw alreadyClosed(this);
        }
    }

    @Override
    public boolean send(ByteBuffer buffer, int offset, int length, long peer, long context) {
        return send(buffer, offset, length, peer, 0, 0, context);
    }

    private boolean send(ByteBuffer buffer, int offset, int length, long peer, long tag, int modifiers, long context) {
        progress.enter();
        try {
            requireUsable();
            SendQueue queue = peers.sendsTo(peer);
            boolean accepted = sender.send(buffer, offset, length, queue, tag, modifiers, context);
            sender.flush();
            if (!queue.isEmpty() && (modifiers & Modifiers.INJECT) != 0) {
                // One who only injects has no other reason to poll, and each message that waits costs several that do
                // not.
                progress.poll();
            }
            return accepted;
        } finally {
            progress.leave();
        }
    }

    @Override
    public boolean sendTagged(ByteBuffer buffer, int offset, int length, long peer, long tag, long context) {
        return send(buffer, offset, length, peer, tag, Modifiers.TAGGED, context);
    }

    @Override
    public boolean inject(ByteBuffer buffer, int offset, int length, long peer) {
        return send(buffer, offset, length, peer, 0, INJECT, 0);
    }

    @Override
    public boolean injectTagged(ByteBuffer buffer, int offset, int length, long peer, long tag) {
        return send(buffer, offset, length, peer, tag, INJECT | Modifiers.TAGGED, 0);
    }

    @Override
    public boolean write(ByteBuffer buffer, int offset, int length, long peer, long at, long key, long context) {
        return access(true, buffer, offset, length, peer, at, key, context);
    }

    @Override
    public boolean read(ByteBuffer buffer, int offset, int length, long peer, long at, long key, long context) {
        return access(false, buffer, offset, length, peer, at, key, context);
    }

    private boolean access(
            boolean writes, ByteBuffer buffer, int offset, int length, long peer, long at, long key, long context) {
        Checks.range(buffer, offset, length, !writes);
        progress.enter();
        try {
            Operation operation = writes
                    ? sender.descriptor().write(peer)
                    : sender.descriptor().read(peer);
            boolean accepted = postOutbound(operation
                    .buffer(buffer, offset, length)
                    .remote(at, length, key)
                    .context(context));
            sender.flush();
            return accepted;
        } finally {
            progress.leave();
        }
    }

    @Override
    boolean postOutbound(Operation operation) {
        requireUsable();
        return sender.post(operation, peers.sendsTo(operation.peer()));
    }

    @Override
    int postRun(Operation[] operations, int from, int count) {
        requireNotClosing();
        Operation first = operations[from];
        if (stack.stopped() != null) {
            return 0;
        }
        checks.modifiers(Posted.kind(first), Posted.modifiers(first));
        return switch (Posted.kind(first)) {
            case SEND -> sender.postRun(operations, from, count, peers.sendsTo(first.peer()));
            case RECEIVE -> sharesMatcher ? 0 : receiver.postRun(operations, from, count);
            default -> 0;
        };
    }

    @Override
    void flush() {
        sender.flush();
    }

    @Override
    Matcher matcher() {
        requireNotClosing();
        if (sharesMatcher) {
            throw new WeftException(ErrorCode.INVALID, this + " takes its receives from a shared receive context");
        }
        return matcher;
    }

    @Override
    boolean post(ReceiveRequest receive, long source) {
        return receiver.post(receive, source);
    }

    @Override
    public boolean cancel(long context) {
        return whileOpen(() -> {
            if ((info.has(Capability.CANCEL) && receiver.cancel(context)) || peers.cancelSend(context)) {
                return true;
            }
            Checks.require(info, Capability.CANCEL);
            return false;
        });
    }

    @Override
    boolean isReady() {
        return stack.stopped() != null || (sender.isWritable() && matcher.hasRoom());
    }

    // Peers.

    @Override
    public long connectedPeer() {
        return whileOpen(peers::connectedPeer);
    }

    @Override
    public void shutdown() {
        var unused = connectedPeer();
        domain.life.drain(peers::drainTargets);
        progress.run(() -> {
            Failure loss = takeLoss();
            peers.dropAll(SHUT_DOWN);
            DomainLife.throwIfLost(loss);
        });
    }

    @Override
    public MulticastGroup join(Address group) {
        Checks.require(info, Capability.MULTICAST);
        Address resolved = domain.resolve(group);
        long peer = bindings.addresses().insert(resolved);
        return domain.open(() -> new Membership(this, peer, stack.call(joiner(resolved))));
    }

    private Supplier<Runnable> joiner(Address group) {
        Transport transport = (Transport) transport();
        return () -> transport.join(group);
    }

    private TransportEndpoint transport() {
        requireUsable();
        return Objects.requireNonNull(peers.transport());
    }

    @Override
    public List<PeerStatus> peers() {
        return whileOpen(() -> statuses().toList());
    }

    @Override
    Stream<PeerStatus> statuses() {
        return peers.statuses();
    }

    @Override
    void settleTotals() {
        peers.settleTotals();
    }

    @Override
    public <T> T extension(Class<T> type) {
        return Extensions.proxy(
                type, info, call -> whileOpen(() -> call.on(transport().extension(type))));
    }

    // Ending.

    @Override
    void beginClose() {
        closing = true;
    }

    @Override
    void part() {
        peers.part();
    }

    @Override
    Stream<? extends Drain.Target> drainTargets() {
        return peers.drainTargets();
    }

    @Override
    @Nullable
    Failure takeLoss() {
        Failure loss = lostSends.take();
        return isClosed() || info.type() == EndpointType.DATAGRAM ? null : loss;
    }

    @Override
    public void close() {
        if (ownsDomain) {
            DomainLife.throwIfLost(domain.life.closeWithChildren());
        } else {
            domain.life.close(List.of(this));
        }
    }

    @Override
    void end(Failure cause) {
        List.copyOf(dependents).forEach(membership -> membership.end(cause));
        peers.stop(cause);
        bindings.events().events.add(new Event.Ended(this, cause));
    }

    @Override
    void dropPeers(Failure cause) {
        peers.dropAll(cause);
    }

    @Override
    void release() {
        closing = true;
        List.copyOf(dependents).forEach(DomainHandle::discard);
        peers.close(ENDPOINT_CLOSED);
        if (!sharesMatcher) {
            matcher.close();
        }
    }

    @Override
    public FabricInfo info() {
        return info;
    }

    @Override
    public Domain domain() {
        return domain;
    }

    @Override
    public Address address() {
        return peers.address();
    }

    @Override
    public CompletionQueue completions() {
        return bindings.completions();
    }

    @Override
    public ViewQueue views() {
        if (bindings.views() == null) {
            throw new IllegalStateException(this + " was opened with no view queue");
        }
        return bindings.views();
    }

    @Override
    public EventQueue events() {
        return bindings.events();
    }

    @Override
    public AddressVector addresses() {
        return bindings.addresses();
    }

    @Override
    public String toString() {
        return "endpoint " + address();
    }
}
