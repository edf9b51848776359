package io.weft.nio.reach;

import io.weft.api.Address;
import io.weft.api.Domain;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.FabricRegistry;
import io.weft.api.Hints;
import io.weft.api.WeftException;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamListener;
import io.weft.api.stream.StreamOptions;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides which of one provider's connections Weft carries, starts them, and counts them all. Thread-safe. */
public final class Reach {
    private static final Logger LOG = LoggerFactory.getLogger(Reach.class);
    private static final long POLICY_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long SHUN_NANOS = TimeUnit.SECONDS.toNanos(10);
    private static final int DEFAULT_BACKLOG = 50;
    private static final int LONGEST_BACKLOG = 4096;
    private static final String ON_WEFT = "weft";
    private static final String STRICTLY_REFUSED = "strict.refusals";

    /**
     * The way to a Weft listener.
     *
     * @param link its address
     * @param isHere whether it is on this host
     */
    public record Way(Address link, boolean isHere) {
        /** The address from which the kernel would connect to that server, where that is known. */
        public InetAddress source(InetAddress server) {
            if (!isHere) {
                return new InetSocketAddress(0).getAddress();
            }
            return server instanceof Inet4Address && server.isLoopbackAddress() ? IPV4_LOOPBACK : server;
        }
    }

    @SuppressWarnings("AddressSelection") // It is that very address, whichever family the JVM prefers.
    private static final InetAddress IPV4_LOOPBACK = new InetSocketAddress("127.0.0.1", 0).getAddress();

    private record Reading(Policy policy, long nanos) {}

    private final Supplier<FabricRegistry> registries;
    private final Hints hints;
    private final List<DomainSlot> shared;
    private final Map<String, LongAdder> counts = new TreeMap<>();

    /** When each listener last failed in a way that would delay the next connection too. */
    private final Map<Address, Long> shunned = new ConcurrentHashMap<>();

    private final Set<Fallback> logged = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Reading reading;
    private volatile @Nullable HostPorts ports;

    /** The supplier throws {@code UNAVAILABLE} while there is no registry. */
    public Reach(Supplier<FabricRegistry> registries, Hints hints) {
        this.registries = registries;
        this.hints =
                hints.withProvider("rstream:link").withType(EndpointType.STREAM).withLocal(null);
        shared = Stream.generate(this::newSlot)
                .limit(Runtime.getRuntime().availableProcessors())
                .toList();
        Stream.concat(
                        Stream.of(ON_WEFT, STRICTLY_REFUSED),
                        Stream.of(Fallback.values()).map(Fallback::key))
                .forEach(key -> counts.put(key, new LongAdder()));
    }

    // Settings.

    private Policy policy() throws SocketException {
        Reading last = reading;
        if (last == null || System.nanoTime() - last.nanos > POLICY_NANOS) {
            last = new Reading(readPolicy(last), System.nanoTime());
            reading = last;
        }
        return last.policy;
    }

    /** With no registry or with a bad value, the last settings stand, so that strict stays strict. */
    private Policy readPolicy(@Nullable Reading last) throws SocketException {
        Map<String, String> values = new HashMap<>();
        try {
            FabricRegistry registry = registries.get();
            registry.settings().forEach(setting -> values.put(setting.key(), setting.value()));
            values.putAll(hints.settings());
            Hints checked = hints;
            for (String key : List.of(Policy.STRICT, Policy.ROUTES)) {
                checked = checked.withSetting(key, values.getOrDefault(key, ""));
            }
            // Core refuses hints with a bad value, and names it.
            var unused = registry.find(checked);
        } catch (WeftException fault) {
            if (last != null) {
                return last.policy;
            } else if (fault.code() == ErrorCode.INVALID) {
                throw (SocketException) new SocketException(fault.getMessage()).initCause(fault);
            }
            values.clear();
            values.put(Policy.STRICT, System.getProperty("weft." + Policy.STRICT, ""));
        }
        return Policy.read(values::get);
    }

    private HostPorts ports(Policy policy) {
        HostPorts known = ports;
        if (known == null || !known.directory.equals(policy.directory())) {
            known = new HostPorts(policy.directory());
            ports = known;
        }
        return known;
    }

    // Domains.

    public DomainSlot newSlot() {
        return new DomainSlot(() -> Held.open(registries.get(), hints));
    }

    /** For a channel that has no selector. Threads spread over a few. */
    public DomainSlot sharedSlot() {
        return shared.get((int) (Thread.currentThread().getId() % shared.size()));
    }

    /** Lets the shared domains close with their last streams. */
    public void close() {
        shared.forEach(DomainSlot::close);
    }

    // Connecting.

    /** Null if no Weft listener is known there. */
    public @Nullable Way wayTo(InetSocketAddress server) throws IOException {
        Policy policy = policy();
        Address here = ports(policy).find(server);
        Address link = here != null ? here : policy.routeTo(server);
        return link == null ? null : new Way(link, here != null);
    }

    /** Null if the slot is closed. */
    public @Nullable Held<StreamEndpoint> dial(DomainSlot slot, Way way, AddressPair addresses) throws SocketException {
        Long since = shunned.isEmpty() || policy().strict() ? null : shunned.get(way.link);
        if (since != null && System.nanoTime() - since < SHUN_NANOS) {
            throw new WeftException(ErrorCode.REJECTED, way.link + " failed a moment ago");
        }
        StreamOptions options = StreamOptions.defaults().withMovable(way.isHere);
        return slot.open(domain -> domain.connectStream(way.link, addresses.toBytes(), options));
    }

    /** Takes note of a stream that did not come up, and returns what that counts as. */
    public Fallback failed(Way way, WeftException fault) {
        if (fault.code() == ErrorCode.TIMED_OUT || fault.code() == ErrorCode.UNAUTHORIZED) {
            shunned.values().removeIf(since -> System.nanoTime() - since > SHUN_NANOS);
            shunned.put(way.link, System.nanoTime());
        }
        return switch (fault.code()) {
            case UNAVAILABLE, PROVIDER_STOPPED, CLOSED, INVALID -> Fallback.UNAVAILABLE;
            default -> Fallback.REFUSED;
        };
    }

    // Listening.

    /** Listens beside a TCP port that the caller has bound. */
    public PortListener listen(InetSocketAddress bound, int backlog) throws IOException {
        Policy policy = policy();
        Address route = policy.routeFor(bound.getPort());
        Address local = route == null
                ? null
                : Address.of(route.scheme(), new InetSocketAddress(bound.getAddress(), route.port()));
        Held<Domain> domain = Held.open(registries.get(), hints);
        Held<StreamListener> listener;
        try {
            listener = domain.beside(domain.handle.listenForStreams(
                    StreamOptions.defaults().withLocal(local),
                    backlog < 1 ? DEFAULT_BACKLOG : Math.min(backlog, LONGEST_BACKLOG)));
        } finally {
            domain.release(staysForItsListener -> {});
        }
        Address link = listener.handle.address();
        if (link.toSocketAddress().getAddress().isAnyLocalAddress()) {
            link = Address.of(link.scheme(), new InetSocketAddress(IPV4_LOOPBACK, link.port()));
        }
        try {
            return new PortListener(listener, bound, ports(policy).publish(bound, link));
        } catch (IOException fault) {
            listener.release(StreamListener::close);
            throw fault;
        }
    }

    // Counting.

    public boolean isStrict() throws SocketException {
        return policy().strict();
    }

    public void carried() {
        count(ON_WEFT);
    }

    /**
     * Counts a connection that is about to use TCP.
     *
     * @throws ConnectException in strict mode
     */
    public void fallBack(SocketAddress peer, Fallback reason, @Nullable WeftException cause) throws SocketException {
        boolean strict = isStrict();
        count(strict ? STRICTLY_REFUSED : reason.key());
        boolean isNews = cause != null && logged.add(reason);
        if (strict || isNews || LOG.isDebugEnabled()) {
            String why = peer + ": " + reason.explanation + (cause == null ? "" : " (" + cause.getMessage() + ")");
            if (strict) {
                throw new ConnectException("sockets.strict refuses TCP with " + why);
            } else if (isNews) {
                LOG.warn("using TCP with {}; further cases are logged at debug level", why);
            } else {
                LOG.debug("using TCP with {}", why);
            }
        }
    }

    private void count(String key) {
        Objects.requireNonNull(counts.get(key)).increment();
    }

    public Map<String, Long> counts() {
        Map<String, Long> now = new TreeMap<>();
        counts.forEach((key, count) -> now.put(key, count.sum()));
        return Collections.unmodifiableMap(now);
    }
}
