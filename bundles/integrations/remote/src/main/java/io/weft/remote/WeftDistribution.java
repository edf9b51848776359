package io.weft.remote;

import io.weft.api.Address;
import io.weft.messenger.Messenger;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.aries.rsa.spi.DistributionProvider;
import org.apache.aries.rsa.spi.Endpoint;
import org.apache.aries.rsa.util.StringPlus;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.service.remoteserviceadmin.EndpointDescription;
import org.osgi.service.remoteserviceadmin.RemoteConstants;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Exports and imports services of the configuration type {@code weft}, through one messenger. Thread-safe. */
@SuppressWarnings("rawtypes") // As in Aries's interface.
public final class WeftDistribution implements DistributionProvider, AutoCloseable {
    static final String TYPE = "weft";
    static final List<String> INTENTS = List.of("osgi.basic", "osgi.async");
    private static final Logger LOG = LoggerFactory.getLogger(WeftDistribution.class);
    private static final String ADDRESS = "weft.address";
    private static final String SERVICE = "weft.service";
    private static final String TIMEOUT = "osgi.basic.timeout";

    private final Messenger messenger;
    private final Exports exports = new Exports();
    private final Connections connections;
    private final Address published;

    /**
     * Takes over a messenger, and listens.
     *
     * @param host the host that peers are told to connect to
     */
    public WeftDistribution(Messenger messenger, Address local, String host) {
        this.messenger = messenger;
        connections = new Connections(messenger);
        messenger.onRequestAsync(RemoteMethod.TAG, exports::call);
        try {
            published =
                    new Address(local.scheme(), host, messenger.listen(local).port());
        } catch (RuntimeException refused) {
            messenger.close();
            throw refused;
        }
    }

    @Override
    public String[] getSupportedTypes() {
        return new String[] {TYPE};
    }

    @Override
    public @Nullable Endpoint exportService(
            Object service, @Nullable BundleContext context, Map<String, Object> properties, Class[] interfaces) {
        List<String> unmet = Stream.of(
                        RemoteConstants.SERVICE_EXPORTED_INTENTS, RemoteConstants.SERVICE_EXPORTED_INTENTS_EXTRA)
                .flatMap(key -> Stream.ofNullable(StringPlus.normalize(properties.get(key))))
                .flatMap(List::stream)
                .filter(intent -> !INTENTS.contains(intent))
                .toList();
        if (!unmet.isEmpty()) {
            LOG.warn(
                    "{} is not exported: Weft lacks the intents {}",
                    service.getClass().getName(),
                    unmet);
            return null;
        }
        // Checked here too, where the service's author sees the fault.
        timeout(properties);
        long id = exports.add(service, interfaces);
        properties.put(RemoteConstants.ENDPOINT_ID, published + "/" + Long.toHexString(id));
        properties.put(RemoteConstants.SERVICE_IMPORTED_CONFIGS, getSupportedTypes());
        properties.put(RemoteConstants.SERVICE_INTENTS, INTENTS);
        properties.put(ADDRESS, published.toString());
        properties.put(SERVICE, Long.toHexString(id));
        var description = new EndpointDescription(properties);
        return new Endpoint() {
            @Override
            public EndpointDescription description() {
                return description;
            }

            @Override
            public void close() {
                exports.remove(id);
            }
        };
    }

    @Override
    public Object importEndpoint(
            ClassLoader loader, @Nullable BundleContext context, Class[] interfaces, EndpointDescription endpoint) {
        Map<String, Object> properties = endpoint.getProperties();
        Address server = Address.parse(String.valueOf(properties.get(ADDRESS)));
        long service = Long.parseUnsignedLong(String.valueOf(properties.get(SERVICE)), 16);
        return Proxy.newProxyInstance(
                loader, interfaces, new Import(connections, server, service, timeout(properties), interfaces));
    }

    private static Duration timeout(Map<String, Object> properties) {
        String millis = properties.getOrDefault(TIMEOUT, 30_000).toString().strip();
        if (!millis.matches("[1-9][0-9]{0,10}")) {
            throw new IllegalArgumentException(TIMEOUT + " cannot be '" + millis + "': write a number of milliseconds");
        }
        return Duration.ofMillis(Long.parseLong(millis));
    }

    @Override
    public void close() {
        messenger.close();
        exports.close();
    }
}
