package io.weft.core.multiplex;

import io.weft.api.Address;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.stream.StreamOptions;
import io.weft.core.memory.Allocations;
import io.weft.core.progress.Guard;
import io.weft.core.settings.CoreSettings;
import io.weft.spi.CommonSettings;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Listener;
import io.weft.spi.Settings;
import io.weft.spi.StreamProtocol;
import io.weft.spi.StreamProtocol.Opening;
import io.weft.spi.StreamTransport;
import io.weft.spi.Timer;
import io.weft.spi.TransportDomain;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A domain's streams, on one session for each peer. While it has no protocol, writes queue and arrivals are held; after
 * {@code peer.timeout} of that, the domain ends.
 *
 * <p>A session's connection data is the version of its frames, as 4 big-endian bytes, and so is that of a refusal.
 */
public final class Multiplexer implements TransportDomain {
    private static final TransportDomain CLOSED = () -> {};

    /** Whoever has a stream's token can take the listener's place, so one must not follow from another. */
    private static final SecureRandom TOKENS = new SecureRandom();

    private record Target(Address address, @Nullable String name) {}

    final Guard guard;
    final Chunks chunks;

    private final Settings settings;
    private final Consumer<Failure> whenAbandoned;
    private final Timer abandonment;
    private final Set<Session> sessions = new LinkedHashSet<>();
    private final Map<Target, Session> dialled = new HashMap<>();
    private final Map<Long, SessionStream> joinable = new HashMap<>();
    private final IdentityHashMap<StreamTransport.Owner, SessionStream> accepted = new IdentityHashMap<>();

    private TransportDomain lower;
    private @Nullable StreamProtocol protocol;
    private StreamProtocol.Terms terms;
    private long connectNanos;
    private @Nullable Door sideDoor;

    public Multiplexer(
            TransportDomain lower,
            StreamProtocol protocol,
            Guard guard,
            Allocations allocations,
            Settings settings,
            Consumer<Failure> whenAbandoned) {
        this.lower = lower;
        this.protocol = protocol;
        this.guard = guard;
        this.settings = settings;
        this.whenAbandoned = whenAbandoned;
        chunks = new Chunks(allocations, guard);
        terms = protocol.terms(settings);
        abandonment = guard.timer(this::abandon);
        settingsChanged();
    }

    // The protocol.

    /** Goes on with another protocol, or waits for one. One of another version is as none. */
    public void use(@Nullable StreamProtocol next) {
        boolean waited = protocol == null;
        protocol = next != null && next.terms(settings).version() == terms.version() ? next : null;
        settingsChanged();
        if (protocol == null && !waited) {
            abandonment.schedule(settings.get(CommonSettings.PEER_TIMEOUT).toNanos());
        } else if (protocol != null && waited) {
            abandonment.cancel();
            List.copyOf(sessions).forEach(Session::resume);
        }
    }

    private void abandon() {
        whenAbandoned.accept(new Failure(
                ErrorCode.PROVIDER_STOPPED,
                "the provider of streams was stopped or updated, and none that speaks version " + terms.version()
                        + " came within peer.timeout"));
    }

    @Override
    public void settingsChanged() {
        connectNanos = settings.get(CommonSettings.CONNECT_TIMEOUT).toNanos();
        if (protocol != null) {
            terms = protocol.terms(settings);
        }
    }

    boolean hasProtocol() {
        return protocol != null;
    }

    StreamProtocol protocol() {
        return Objects.requireNonNull(protocol);
    }

    StreamProtocol.Terms terms() {
        return terms;
    }

    long connectNanos() {
        return connectNanos;
    }

    private byte[] version() {
        return ByteBuffer.allocate(Integer.BYTES).putInt(terms.version()).array();
    }

    Failure refusal(Address peer, byte[] data) {
        return data.length == Integer.BYTES
                ? new Failure(
                        ErrorCode.PROTOCOL,
                        peer + " has streams of version "
                                + ByteBuffer.wrap(data).getInt() + ", and this side of version " + terms.version())
                : new Failure(ErrorCode.REJECTED, peer + " refused the connection");
    }

    // Sessions.

    private static EndpointSpec connected(EndpointSpec spec, @Nullable Address local) {
        return new EndpointSpec(EndpointType.CONNECTED, local, spec.tls());
    }

    /** Whether a stream to there would need no handshake. */
    public boolean hasSession(Address listener, @Nullable String name) {
        Session known = dialled.get(new Target(listener, name));
        return known != null && known.takesStreams();
    }

    private Session sessionTo(EndpointSpec spec, Target target) {
        Session session = dialled.get(target);
        if (session == null || !session.takesStreams()) {
            session = new Session(this, target.address, target.name, null);
            session.start(lower.connect(connected(spec, null), target.address, version(), session));
            sessions.add(session);
            dialled.put(target, session);
        }
        return session;
    }

    void admit(Listener.Request request, Door door) {
        if (!Arrays.equals(request.data(), version())) {
            request.reject(version());
        } else if (sessions.size() >= settings.get(CoreSettings.PEER_LIMIT)) {
            request.reject(Lane.NO_DATA);
        } else {
            Session session = new Session(this, request.peer(), null, door);
            session.start(request.accept(Lane.NO_DATA, session));
            sessions.add(session);
        }
    }

    void retireSessionsOf(Door door) {
        sessions.stream().filter(session -> session.cameBy(door)).toList().forEach(Session::retire);
    }

    void forget(Session session) {
        sessions.remove(session);
        dialled.remove(new Target(session.peer, session.peerName()), session);
    }

    // Streams.

    @Override
    public Listener listen(EndpointSpec spec, Listener.Owner owner) {
        return new Door(this, owner, door -> lower.listen(connected(spec, spec.local()), door));
    }

    @Override
    public StreamTransport connectStream(
            EndpointSpec spec, Address listener, byte[] data, StreamOptions options, StreamTransport.Owner owner) {
        Target target = new Target(listener, owner.peerName());
        int door = options.movable() ? sideDoor(spec).address().port() : 0;
        Session session = sessionTo(spec, target);
        long token = door == 0 ? 0 : TOKENS.nextLong();
        SessionStream stream = new SessionStream(this, options, owner, session.address(), () -> joinable.remove(token));
        if (door != 0) {
            joinable.put(token, stream);
        }
        int port = spec.local() == null ? 0 : Math.max(0, spec.local().port());
        stream.call(session, new Opening(port, door, token, data), () -> sessionTo(spec, target));
        return stream;
    }

    private Door sideDoor(EndpointSpec spec) {
        if (sideDoor == null) {
            sideDoor = new Door(this, null, door -> lower.listen(connected(spec, null), door));
        }
        return sideDoor;
    }

    static boolean isLoopback(Address peer) {
        return peer.host().startsWith("127.") || peer.host().equals("0:0:0:0:0:0:0:1");
    }

    void accepted(StreamTransport.Owner owner, SessionStream stream) {
        accepted.put(owner, stream);
    }

    void closed(StreamTransport.Owner owner) {
        accepted.remove(owner);
    }

    /** What another domain needs to carry on that owner's stream; null if it cannot move. */
    public @Nullable Handover handOver(StreamTransport.Owner owner) {
        SessionStream stream = accepted.remove(owner);
        return stream == null ? null : stream.handOver();
    }

    /** Starts the successor of another domain's stream. */
    public StreamTransport takeOver(EndpointSpec spec, Handover handover, StreamTransport.Owner owner) {
        Session session = sessionTo(spec, new Target(handover.door(), null));
        SessionStream stream =
                new SessionStream(this, handover.options(), handover.grows(), owner, handover.address(), () -> {});
        stream.join(session, handover);
        return stream;
    }

    boolean join(Lane lane, long token) {
        SessionStream stream = joinable.remove(token);
        return stream != null && stream.moveTo(lane);
    }

    /** Called once its streams and listeners are closed. */
    @Override
    public void close() {
        List.copyOf(sessions).forEach(session -> session.end(new Failure(ErrorCode.CLOSED, "the domain is closed")));
        if (sideDoor != null) {
            sideDoor.close();
            sideDoor = null;
        }
        chunks.trim();
        // Applications keep their handles, which must pin no provider.
        protocol = null;
        lower = CLOSED;
    }
}
