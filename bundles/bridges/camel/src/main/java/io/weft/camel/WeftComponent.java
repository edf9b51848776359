package io.weft.camel;

import io.weft.api.Address;
import io.weft.messenger.Messenger;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.camel.Endpoint;
import org.apache.camel.support.DefaultHeaderFilterStrategy;
import org.apache.camel.support.HeaderFilterStrategyComponent;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleReference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the endpoints {@code weft://HOST:PORT/NAME} and {@code weft:NAME}. In OSGi they use the messenger of remote
 * services; elsewhere, one that the component opens. Thread-safe.
 */
public final class WeftComponent extends HeaderFilterStrategyComponent {
    private static final Logger LOG = LoggerFactory.getLogger(WeftComponent.class);

    private final boolean inContainer = getClass().getClassLoader() instanceof BundleReference;
    final Switchboard switchboard = inContainer ? Switchboard.OF_CONTAINER : new Switchboard();
    /** The addresses that routes have named, and those that they are bound to. */
    final Map<Address, Address> listening = new ConcurrentHashMap<>();

    private @Nullable Messenger given;

    public WeftComponent() {
        // A peer must not steer this side's components.
        var filter = new DefaultHeaderFilterStrategy();
        filter.setInFilterStartsWith(DefaultHeaderFilterStrategy.CAMEL_FILTER_STARTS_WITH);
        filter.setOutFilterStartsWith(DefaultHeaderFilterStrategy.CAMEL_FILTER_STARTS_WITH);
        filter.setCaseInsensitive(true);
        setHeaderFilterStrategy(filter);
    }

    /** Before it starts, and outside OSGi: a messenger to use, which stays the caller's to close. */
    public void setMessenger(Messenger messenger) {
        given = messenger;
    }

    @Override
    protected Endpoint createEndpoint(String uri, String remaining, Map<String, Object> parameters) throws Exception {
        int slash = remaining.indexOf('/');
        String name = remaining.substring(slash + 1);
        if (name.isEmpty() || (slash < 0 && name.contains(":"))) {
            throw new IllegalArgumentException(uri + " has no name: write weft://HOST:PORT/NAME, or weft:NAME");
        }
        var endpoint = new WeftEndpoint(
                uri, this, slash < 0 ? null : Address.parse("weft://" + remaining.substring(0, slash)), name);
        Optional.ofNullable(getAndRemoveParameter(parameters, "timeout", Duration.class))
                .ifPresent(endpoint::setTimeout);
        return endpoint;
    }

    synchronized void listen(Address address) {
        if (inContainer) {
            throw new IllegalArgumentException(
                    "in OSGi, routes are reached at the address in io.weft.remote: write weft:NAME");
        }
        LOG.info("routes are reached at {}", listening.computeIfAbsent(address, switchboard.messenger()::listen));
    }

    @Override
    protected void doStart() throws Exception {
        super.doStart();
        if (!inContainer) {
            switchboard.use(given != null ? given : Messenger.open());
        }
    }

    @Override
    protected synchronized void doStop() throws Exception {
        if (!inContainer && given == null && switchboard.hasMessenger()) {
            switchboard.messenger().close();
            switchboard.use(null);
            listening.clear();
        }
        super.doStop();
    }
}
