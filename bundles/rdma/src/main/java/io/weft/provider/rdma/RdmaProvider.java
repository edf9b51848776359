package io.weft.provider.rdma;

import io.weft.api.Capability;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.Limits;
import io.weft.api.WeftException;
import io.weft.ibverbs.DevicePort;
import io.weft.ibverbs.LockedMemory;
import io.weft.ibverbs.VerbsAbi;
import io.weft.ibverbs.VerbsLibrary;
import io.weft.spi.DomainContext;
import io.weft.spi.Offer;
import io.weft.spi.Provider;
import io.weft.spi.Setting;
import io.weft.spi.Settings;
import io.weft.spi.TransportDomain;
import io.weft.spi.support.UdpTransport;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the ports that a driver can serve, and offers the three endpoint types on each. Thread-safe. */
public abstract class RdmaProvider implements Provider {
    /** One scheme for every driver, since they speak the same protocols. */
    static final String SCHEME = "verbs";

    /** Ports come up and get addresses while a program runs. */
    private static final long PROBE_LIFE_NANOS = TimeUnit.SECONDS.toNanos(10);

    static final int LONGEST_REQUEST = 1 << 30;
    private static final int LARGEST_MTU = 4096;

    private final RdmaSettings tuning;
    private final String backend;
    private final int rank;

    /** Also those that have gone, whose offers may still be opened. */
    private final Map<String, ActivePort> ports = new ConcurrentHashMap<>();

    private volatile @Nullable VerbsLibrary library;
    private List<String> probedWith = List.of();
    private long probedAt;
    private List<Offer> offers = List.of();
    private @Nullable Failure refusal;

    protected RdmaProvider(String name, String backend, int rank) {
        tuning = new RdmaSettings(name);
        this.backend = backend;
        this.rank = rank;
    }

    /**
     * Chooses the ports that the driver can serve, and loads what it needs.
     *
     * @throws WeftException {@code UNAVAILABLE} if there are none
     */
    protected List<DevicePort> select(VerbsLibrary verbs, List<DevicePort> active, Settings settings) {
        return active;
    }

    /** Those of each of its offers. */
    protected Set<Offer.Trait> traits() {
        return Set.of();
    }

    /** Whether its driver has {@link Rings.Steering}. */
    protected boolean hasRawPackets() {
        return false;
    }

    /** A driver for one device context. */
    protected abstract Rings.Driver newDriver();

    @Override
    public List<Setting<?>> settings() {
        return hasRawPackets()
                ? Stream.concat(tuning.all().stream(), Stream.of(RdmaSettings.UDP_VLAN, RdmaSettings.UDP_TIMESTAMPS))
                        .toList()
                : tuning.all();
    }

    @Override
    public final synchronized List<Offer> offers(Settings settings) {
        List<String> libraries = List.of(settings.get(VerbsLibrary.LIBRARY), settings.get(VerbsLibrary.CM_LIBRARY));
        if (library != null && !libraries.equals(probedWith)) {
            throw new WeftException(
                    ErrorCode.UNAVAILABLE, "it has loaded " + probedWith + "; restart it to use " + libraries);
        }
        if (!libraries.equals(probedWith) || System.nanoTime() - probedAt > PROBE_LIFE_NANOS) {
            try {
                offers = probe(settings);
                refusal = null;
            } catch (WeftException fault) {
                Failure cause =
                        new Failure(ErrorCode.UNAVAILABLE, fault.failure().message());
                if (fault.failure().code() == ErrorCode.LIMIT) {
                    // Not remembered: a shortage may end at any moment.
                    throw cause.toException();
                }
                refusal = cause;
            }
            probedWith = libraries;
            probedAt = System.nanoTime();
        }
        if (refusal != null) {
            throw refusal.toException();
        }
        return DevicePort.choose(offers, tuning.device, settings);
    }

    private List<Offer> probe(Settings settings) {
        VerbsLibrary loaded = library;
        if (loaded != null) {
            return offersOn(loaded, activePorts(loaded), settings);
        }
        VerbsLibrary fresh = VerbsLibrary.open(settings);
        try {
            List<DevicePort> active = activePorts(fresh);
            fresh.bindConnectionManager(settings);
            // Only now: later on, a limit that its own traffic has reached must not take the provider away.
            LockedMemory.require(fresh, active.get(0).device());
            List<Offer> found = offersOn(fresh, active, settings);
            library = fresh;
            return found;
        } catch (RuntimeException fault) {
            fresh.close();
            throw fault;
        }
    }

    private static List<DevicePort> activePorts(VerbsLibrary verbs) {
        // An EFA, for one, has another transport, on which datagrams of this kind cannot work.
        List<DevicePort> all = verbs.ports().stream()
                .filter(port -> port.transport() == VerbsAbi.IBV_TRANSPORT_IB
                        || port.transport() == VerbsAbi.IBV_TRANSPORT_IWARP)
                .toList();
        if (all.isEmpty()) {
            throw new WeftException(
                    ErrorCode.UNAVAILABLE,
                    "no device here is InfiniBand, RoCE or iWARP; the efa provider serves an EFA");
        }
        List<DevicePort> active = all.stream()
                .filter(DevicePort::active)
                .sorted(Comparator.comparing((DevicePort port) -> -port.megabits())
                        .thenComparing(DevicePort::name))
                .toList();
        if (active.isEmpty()) {
            throw new WeftException(
                    ErrorCode.UNAVAILABLE,
                    "no port of " + all.stream().map(DevicePort::name).toList()
                            + " is active; check the link, and on InfiniBand the subnet manager");
        }
        return active;
    }

    private List<Offer> offersOn(VerbsLibrary verbs, List<DevicePort> active, Settings settings) {
        List<Offer> found = new ArrayList<>();
        for (DevicePort attributes : select(verbs, active, settings)) {
            ActivePort port = ActivePort.of(attributes);
            ports.put(attributes.name(), port);
            found.addAll(offersOn(port));
            if (hasRawPackets() && attributes.ethernet() && port.address() != null) {
                String way = KernelTables.mayUseRawPackets()
                        ? "raw packets"
                        : "kernel sockets: raw packets need CAP_NET_RAW, which this process lacks";
                found.add(udp(way).withDevice(attributes.name()).withTraits(traits()));
            }
        }
        if (found.isEmpty()) {
            throw new WeftException(ErrorCode.UNAVAILABLE, "no RDMA port has an IP address; give its interface one");
        }
        return List.copyOf(found);
    }

    private static Offer udp(String backend) {
        return UdpTransport.offer(backend, Offer.RANK_BELOW_TCP).withVariant(UdpTransport.SCHEME);
    }

    @Override
    public final List<Offer> fallbacks(String reason) {
        return hasRawPackets() ? List.of(udp("kernel sockets: " + reason)) : List.of();
    }

    /** As on a RoCE port with an IP address and the largest MTU. */
    @Override
    public final List<Offer> features(Settings defaults) {
        DevicePort typical = new DevicePort(
                SCHEME,
                0,
                0,
                "",
                1,
                true,
                VerbsAbi.IBV_TRANSPORT_IB,
                true,
                0,
                List.of(),
                0,
                LARGEST_MTU,
                LONGEST_REQUEST,
                1,
                1,
                true,
                true,
                1,
                1);
        return offersOn(new ActivePort(typical, InetAddress.getLoopbackAddress(), 0));
    }

    private List<Offer> offersOn(ActivePort port) {
        DevicePort attributes = port.attributes();
        List<Offer> found = new ArrayList<>();
        Offer plain = Offer.of(SCHEME, backend, rank, EndpointType.RELIABLE_DATAGRAM)
                .withDevice(attributes.name())
                .withTraits(traits())
                .with(Capability.MESSAGES, Capability.REMOTE_PEERS);
        if (port.address() != null) {
            found.add(plain.with(Offer.MESSAGING)
                    .with(Capability.COMPLETION_LEVELS)
                    .withEmulated(Offer.SOFTWARE_RMA)
                    .withEmulated(Set.of(Capability.ATOMICS)));
            found.add(connected(plain, port));
        }
        if (!port.isIwarp()) {
            found.add(plain.withType(EndpointType.DATAGRAM)
                    .with(Capability.REMOTE_DATA)
                    .withLimits(rawLimits(attributes.mtu(), 0, 0, 0)));
        }
        return found;
    }

    private static Offer connected(Offer plain, ActivePort port) {
        Offer raw = plain.withType(EndpointType.CONNECTED);
        boolean atomics = port.attributes().atomics() && !port.isIwarp();
        if (!port.isIwarp()) {
            raw = raw.with(Capability.RMA, Capability.REMOTE_DATA);
        }
        return (atomics ? raw.with(Capability.ATOMICS) : raw)
                .withLimits(rawLimits(longestRequest(port), 1, CmId.DATA_LIMIT, atomics ? Long.BYTES : 0));
    }

    static int longestRequest(ActivePort port) {
        return Math.min(LONGEST_REQUEST, port.attributes().messageSize());
    }

    private static Limits rawLimits(int message, int ranges, int connectionData, int atomic) {
        return Limits.FULL
                .withMessageSize(message)
                .withRemoteSegments(ranges)
                .withRemoteDataSize(Integer.BYTES)
                .withConnectionDataSize(connectionData)
                .withAtomicSize(atomic);
    }

    @Override
    public final TransportDomain openDomain(Offer offer, DomainContext context) {
        if (offer.device().equals(UdpTransport.SCHEME)) {
            return UdpTransport.domain(context);
        }
        VerbsLibrary verbs = library;
        ActivePort port = ports.get(offer.device());
        if (verbs == null || port == null) {
            throw new WeftException(ErrorCode.UNAVAILABLE, "there is no RDMA port " + offer.device());
        }
        boolean named = description().name().equals(context.hints().provider());
        // A layer takes the first offer, whatever the network that its addresses are on.
        List<ActivePort> others = named
                        || offer.device().equals(context.hints().device())
                        || !context.settings().get(tuning.device).isEmpty()
                ? List.of()
                : List.copyOf(ports.values());
        return new RdmaDomain(
                context, offer, port, others, named, chosen -> new Device(verbs, chosen, context, tuning, newDriver()));
    }

    /** Lets go of the libraries, once core has closed every domain. */
    protected synchronized void unload() {
        VerbsLibrary loaded = library;
        library = null;
        probedWith = List.of();
        if (loaded != null) {
            loaded.close();
        }
    }
}
