package io.weft.provider.gni;

import io.weft.api.Capability;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.spi.Description;
import io.weft.spi.DomainContext;
import io.weft.spi.Offer;
import io.weft.spi.Provider;
import io.weft.spi.Setting;
import io.weft.spi.Settings;
import io.weft.spi.TransportDomain;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;

/** Cray's Aries network, or a software stand-in for it on one host. Thread-safe. */
@Component(immediate = true)
public final class GniProvider implements Provider {
    static final String NAME = "gni";

    private final Keys keys = new Keys();
    private @Nullable Backend backend;

    @Override
    public Description description() {
        return new Description(NAME, true, "its own software uGNI between processes on Linux x86-64; never on Aries");
    }

    @Override
    public List<Setting<?>> settings() {
        return GniSettings.ALL;
    }

    @Override
    public List<Offer> offers(Settings settings) {
        Backend loaded = backend(settings);
        Offer offer = Offer.of(NAME, loaded.toString(), Offer.RANK_BELOW_TCP, EndpointType.RELIABLE_DATAGRAM)
                .with(Offer.MESSAGING)
                .with(
                        Capability.COMPLETION_LEVELS,
                        Capability.RMA,
                        Capability.RMA_EVENTS,
                        Capability.ATOMICS,
                        Capability.AND_XOR,
                        Capability.AUTHORIZATION_KEYS)
                .with(settings.get(GniSettings.SCALABLE) ? Set.of(Capability.REGION_KEYS) : Set.of())
                .with(loaded.isSoftware() ? Set.of() : Set.of(Capability.REMOTE_PEERS));
        return List.of(offer, offer.withType(EndpointType.CONNECTED), offer.withType(EndpointType.DATAGRAM));
    }

    private synchronized Backend backend(Settings settings) {
        String library = settings.get(GniSettings.LIBRARY);
        if (backend == null) {
            backend = new Backend(library);
        } else if (!backend.library.equals(library)) {
            throw new WeftException(
                    ErrorCode.UNAVAILABLE,
                    "gni.library cannot be '" + library + "' while the provider runs on " + backend
                            + "; set it for the container, and restart the bundle");
        }
        return backend;
    }

    @Override
    public TransportDomain openDomain(Offer offer, DomainContext context) {
        return new GniDomain(context, !offer.has(Capability.REMOTE_PEERS), offer.has(Capability.REGION_KEYS), keys);
    }

    @Override
    public <T> @Nullable T extension(Class<T> type) {
        return type.isInstance(keys) ? type.cast(keys) : null;
    }

    @Deactivate
    synchronized void deactivate() {
        if (backend != null) {
            backend.close();
            backend = null;
        }
    }
}
