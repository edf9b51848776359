package io.weft.events;

import io.weft.api.Address;
import io.weft.remote.bridge.SharedMessenger;
import java.util.Dictionary;
import java.util.List;
import java.util.Map;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.ConfigurationPolicy;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;
import org.osgi.service.event.EventAdmin;
import org.osgi.service.event.EventConstants;
import org.osgi.service.event.EventHandler;
import org.osgi.service.metatype.annotations.Designate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends and receives the events of the configured topics, on the last good configuration. Thread-safe. */
@Component(
        immediate = true,
        service = {},
        configurationPid = "io.weft.events",
        configurationPolicy = ConfigurationPolicy.REQUIRE)
@Designate(ocd = Topics.Keys.class)
public final class EventBridge implements EventSource {
    private static final Logger LOG = LoggerFactory.getLogger(EventBridge.class);

    private final Outbox outbox;
    private final Inbox inbox;
    private final ServiceRegistration<EventHandler> handler;
    private final ServiceRegistration<EventSource> source;
    private volatile Topics topics = Topics.NONE;

    @Activate
    public EventBridge(
            BundleContext context,
            Map<String, Object> configuration,
            @Reference SharedMessenger shared,
            @Reference EventAdmin admin) {
        outbox = new Outbox(shared.messenger());
        inbox = new Inbox(shared, admin, topic -> topics.include(topic));
        handler = context.registerService(EventHandler.class, outbox, handlerProperties(configuration));
        source = context.registerService(
                EventSource.class,
                this,
                FrameworkUtil.asDictionary(Map.of(
                        "service.exported.interfaces",
                        "*",
                        "service.exported.configs",
                        "weft",
                        ADDRESS,
                        shared.address().toString())));
    }

    @Modified
    void configure(Map<String, Object> configuration) {
        handler.setProperties(handlerProperties(configuration));
    }

    private Dictionary<String, Object> handlerProperties(Map<String, Object> configuration) {
        try {
            topics = Topics.of(configuration);
        } catch (IllegalArgumentException fault) {
            LOG.error("io.weft.events is refused, and the topics stay {}: {}", topics.patterns(), fault.getMessage());
        }
        // To Felix's Event Admin, no topics may mean all.
        List<String> patterns = topics.patterns().isEmpty() ? List.of("io/weft/events/NONE") : topics.patterns();
        return FrameworkUtil.asDictionary(Map.of(EventConstants.EVENT_TOPIC, patterns.toArray(String[]::new)));
    }

    @Reference(
            service = EventSource.class,
            target = "(service.imported=*)",
            cardinality = ReferenceCardinality.MULTIPLE,
            policy = ReferencePolicy.DYNAMIC)
    void addSource(ServiceReference<EventSource> other) {
        inbox.add(Address.parse(String.valueOf(other.getProperty(ADDRESS))));
    }

    void removeSource(ServiceReference<EventSource> other) {
        inbox.remove(Address.parse(String.valueOf(other.getProperty(ADDRESS))));
    }

    @Deactivate
    void deactivate() {
        handler.unregister();
        outbox.close();
        source.unregister();
        inbox.close();
    }
}
