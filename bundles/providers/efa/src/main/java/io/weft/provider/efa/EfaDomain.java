package io.weft.provider.efa;

import io.weft.provider.efa.device.LowerLayer;
import io.weft.provider.efa.rxr.RxrTransport;
import io.weft.provider.efa.rxr.Tuning;
import io.weft.spi.DomainContext;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Lower;
import io.weft.spi.Region;
import io.weft.spi.RegionBinding;
import io.weft.spi.SharedMemory;
import io.weft.spi.Transport;
import io.weft.spi.TransportDomain;
import org.jspecify.annotations.Nullable;

/** The endpoints of one domain, on one lower layer and, for peers on this host, on shm. Used under the gate. */
final class EfaDomain implements TransportDomain {
    private final DomainContext context;
    private final LowerLayer layer;
    private final SameHost sameHost;

    EfaDomain(DomainContext context, LowerLayer layer) {
        this.context = context;
        this.layer = layer;
        sameHost = new SameHost(context);
    }

    @Override
    public Transport openTransport(EndpointSpec spec, Transport.Owner owner) {
        Tuning tuning = EfaSettings.tuning(context.settings());
        return sameHost.extend(new RxrTransport(context, tuning, owner, rxr -> layer.open(spec, rxr)), owner);
    }

    @Override
    public @Nullable RegionBinding register(Region region) {
        return layer.register(region);
    }

    @Override
    public void allocationClosing(SharedMemory allocation) {
        layer.allocationClosing(allocation);
    }

    @Override
    public void lowerAdded(Lower lower) {
        sameHost.use(lower);
    }

    @Override
    public void lowerRemoved(Lower lower) {
        sameHost.leave(lower);
    }

    @Override
    public void close() {
        layer.close();
    }
}
