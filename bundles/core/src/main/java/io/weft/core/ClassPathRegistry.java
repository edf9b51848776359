package io.weft.core;

import io.weft.spi.Provider;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The registry outside OSGi, with the providers that {@link ServiceLoader} finds. Thread-safe. */
public final class ClassPathRegistry extends CoreRegistry {
    private static final Logger LOG = LoggerFactory.getLogger(ClassPathRegistry.class);

    public ClassPathRegistry() {
        super(load());
    }

    private static Platform load() {
        Platform platform = new Platform(System::getProperty);
        ServiceLoader.load(Provider.class, Provider.class.getClassLoader()).stream()
                .forEach(provider -> {
                    try {
                        platform.add(provider.get());
                    } catch (ServiceConfigurationError broken) {
                        LOG.error("provider {} cannot start", provider.type().getName(), broken);
                    }
                });
        return platform;
    }
}
