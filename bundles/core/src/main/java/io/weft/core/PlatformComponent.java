package io.weft.core;

import io.weft.spi.Provider;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/** Feeds the platform with the container's provider services. Thread-safe. */
@Component(immediate = true, service = PlatformComponent.class)
public final class PlatformComponent {
    final Platform platform;

    @Activate
    public PlatformComponent(BundleContext context) {
        platform = new Platform(key -> context.getProperty("weft." + key));
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addProvider(Provider provider) {
        if (!platform.domains.isEmpty()) {
            ProviderClasses.preload(provider);
        }
        platform.add(provider);
    }

    /** Synchronous: the provider's bundle unloads its library only after this returns. */
    void removeProvider(Provider provider) {
        platform.remove(provider);
    }

    @Deactivate
    void deactivate() {
        platform.close();
    }
}
