package io.weft.remote;

import io.weft.api.WeftException;
import io.weft.messenger.Messengers;
import java.util.Map;
import java.util.Objects;
import org.apache.aries.rsa.spi.DistributionProvider;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.bundle.Capability;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.condition.Condition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.remoteserviceadmin.RemoteConstants;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Offers the distribution provider while link is installed, on the last good configuration. Calls are serial. */
@Component(immediate = true, configurationPid = "io.weft.remote")
@Designate(ocd = Listening.Keys.class)
@Capability(
        namespace = "osgi.remoteserviceadmin.distribution",
        version = "1.1.0",
        attribute = "configs:List<String>=weft")
public final class DistributionComponent {
    private static final Logger LOG = LoggerFactory.getLogger(DistributionComponent.class);

    private final BundleContext context;
    private final Messengers messengers;
    private @Nullable Listening listening;
    private Runnable stop = () -> {};

    @Activate
    public DistributionComponent(
            BundleContext context,
            @Reference Messengers messengers,
            @Reference(target = "(osgi.condition.id=io.weft.link)") Condition link) {
        this.context = context;
        this.messengers = messengers;
    }

    @Activate
    @Modified
    void configure(Map<String, Object> configuration) {
        Listening lastGood = Objects.requireNonNullElse(listening, Listening.DEFAULT);
        try {
            listen(Listening.of(configuration));
        } catch (IllegalArgumentException | WeftException fault) {
            LOG.error("io.weft.remote is refused, and the last good configuration stays: {}", fault.getMessage());
            listen(lastGood);
        }
    }

    private void listen(Listening wanted) {
        if (wanted.equals(listening)) {
            return;
        }
        deactivate();
        var distribution =
                new WeftDistribution(messengers.open(WeftDistribution.OPTIONS), wanted.local(), wanted.host());
        var registration = context.registerService(
                DistributionProvider.class,
                distribution,
                FrameworkUtil.asDictionary(Map.of(
                        RemoteConstants.REMOTE_CONFIGS_SUPPORTED,
                        distribution.getSupportedTypes(),
                        RemoteConstants.REMOTE_INTENTS_SUPPORTED,
                        WeftDistribution.INTENTS.toArray(String[]::new))));
        listening = wanted;
        stop = () -> {
            registration.unregister();
            distribution.close();
        };
    }

    @Deactivate
    void deactivate() {
        stop.run();
        stop = () -> {};
        listening = null;
    }
}
