package io.weft.provider.efa;

import io.weft.api.Capability;
import io.weft.api.EndpointType;
import io.weft.api.Limits;
import io.weft.provider.efa.device.LowerLayer;
import io.weft.provider.efa.device.RawAddress;
import io.weft.provider.efa.udp.Network;
import io.weft.provider.efa.udp.UdpDevice;
import io.weft.spi.Description;
import io.weft.spi.DomainContext;
import io.weft.spi.Offer;
import io.weft.spi.Provider;
import io.weft.spi.Setting;
import io.weft.spi.Settings;
import io.weft.spi.TransportDomain;
import java.util.List;
import java.util.Set;
import org.osgi.service.component.annotations.Component;

/** The entry point of the efa provider. Thread-safe. */
@Component(immediate = true)
public final class EfaProvider implements Provider {
    static final String NAME = "efa";

    /** A compare's operands and comparands must fit the smallest datagram. */
    private static final int UDP_ATOMIC_SIZE = 512;

    private static final Limits FULL = Limits.FULL;

    static final Offer UDP = offer("udp", Offer.RANK_BELOW_TCP, UDP_ATOMIC_SIZE).withEmulated(Offer.SOFTWARE_RMA);

    private static Offer offer(String backend, int rank, int atomicSize) {
        return Offer.of(RawAddress.SCHEME, backend, rank, EndpointType.RELIABLE_DATAGRAM)
                .with(Offer.MESSAGING)
                .with(Capability.COMPLETION_LEVELS, Capability.REMOTE_PEERS)
                .withEmulated(Set.of(Capability.ATOMICS))
                .withLimits(new Limits(
                        FULL.messageSize(),
                        FULL.injectSize(),
                        FULL.segments(),
                        FULL.remoteSegments(),
                        FULL.remoteDataSize(),
                        0,
                        atomicSize));
    }

    @Override
    public Description description() {
        return new Description(NAME, false, "kernel sockets; no EFA hardware");
    }

    @Override
    public List<Setting<?>> settings() {
        return EfaSettings.ALL;
    }

    @Override
    public List<Offer> offers(Settings settings) {
        return List.of(UDP);
    }

    @Override
    public boolean uses(Description other, Settings settings) {
        return other.name().equals(SameHost.PROVIDER) && settings.get(EfaSettings.SHARED_MEMORY);
    }

    @Override
    public TransportDomain openDomain(Offer offer, DomainContext context) {
        return new EfaDomain(context, udp(context, Network.REAL));
    }

    static LowerLayer udp(DomainContext context, Network network) {
        return (spec, owner) -> new UdpDevice(
                context,
                spec.localSocket(),
                context.settings().get(EfaSettings.DATAGRAM_SIZE).intValue(),
                network,
                owner);
    }
}
