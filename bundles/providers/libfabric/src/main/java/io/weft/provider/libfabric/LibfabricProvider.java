package io.weft.provider.libfabric;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.nativeaccess.NativeBinding;
import io.weft.spi.Description;
import io.weft.spi.DomainContext;
import io.weft.spi.Offer;
import io.weft.spi.Provider;
import io.weft.spi.Setting;
import io.weft.spi.Settings;
import io.weft.spi.TransportDomain;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;

/** Offers each provider of C libfabric as {@code libfabric:NAME}. It loads nothing until it is named. Thread-safe. */
@Component(immediate = true)
public final class LibfabricProvider implements Provider {
    private static final Setting<String> LIBRARY =
            Setting.text("libfabric.library", "libfabric.so.1", "The name or path of the C library, 1.17 or later.");

    private final Map<String, Library> libraries = new HashMap<>();
    private @Nullable NativeBinding binding;

    @Override
    public Description description() {
        return new Description(
                "libfabric", true, "the tcp and shm providers of libfabric 1.17 and 2.6; no provider of hardware");
    }

    @Override
    public List<Setting<?>> settings() {
        return List.of(LIBRARY);
    }

    @Override
    public List<Offer> offers(Settings settings) {
        return library(settings).candidates().stream().map(Candidate::offer).toList();
    }

    @Override
    public List<Offer> features(Settings defaults) {
        return Candidate.typicalOffers();
    }

    @Override
    public TransportDomain openDomain(Offer offer, DomainContext context) {
        Library library = library(context.settings());
        Candidate candidate = library.candidates().stream()
                .filter(each -> each.offer().variant().equals(offer.variant())
                        && each.offer().device().equals(offer.device())
                        && each.offer().type() == offer.type())
                .findFirst()
                .orElseThrow(() ->
                        new WeftException(ErrorCode.UNAVAILABLE, "this libfabric has no provider " + offer.variant()));
        return new BridgeDomain(library, candidate, context);
    }

    private synchronized Library library(Settings settings) {
        if (binding == null) {
            binding = NativeBinding.toFragment(Calls.class, "weft_libfabric");
        }
        return libraries.computeIfAbsent(settings.get(LIBRARY), Library::new);
    }

    @Deactivate
    synchronized void deactivate() {
        libraries.values().forEach(Library::close);
        libraries.clear();
        if (binding != null) {
            binding.close();
            binding = null;
        }
    }
}
