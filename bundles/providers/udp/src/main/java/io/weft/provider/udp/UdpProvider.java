package io.weft.provider.udp;

import io.weft.spi.Description;
import io.weft.spi.DomainContext;
import io.weft.spi.Offer;
import io.weft.spi.Provider;
import io.weft.spi.Setting;
import io.weft.spi.Settings;
import io.weft.spi.TransportDomain;
import io.weft.spi.support.UdpTransport;
import java.util.List;
import org.osgi.service.component.annotations.Component;

/** The entry point of the udp provider. Stateless. */
@Component(immediate = true)
public final class UdpProvider implements Provider {
    private static final String NAME = UdpTransport.SCHEME;
    private static final List<Offer> OFFERS = List.of(UdpTransport.offer("sockets", Offer.RANK_TCP));

    @Override
    public Description description() {
        return new Description(NAME, false, "kernel sockets, with unmodified C libfabric as the peer");
    }

    @Override
    public List<Setting<?>> settings() {
        return UdpTransport.SETTINGS;
    }

    @Override
    public List<Offer> offers(Settings settings) {
        return OFFERS;
    }

    @Override
    public TransportDomain openDomain(Offer offer, DomainContext context) {
        return UdpTransport.domain(context);
    }
}
