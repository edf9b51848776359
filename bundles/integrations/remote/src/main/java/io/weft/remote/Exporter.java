package io.weft.remote;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.aries.rsa.util.StringPlus;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceEvent;
import org.osgi.framework.ServiceListener;
import org.osgi.framework.ServiceReference;
import org.osgi.service.remoteserviceadmin.EndpointDescription;
import org.osgi.service.remoteserviceadmin.EndpointEvent;
import org.osgi.service.remoteserviceadmin.EndpointEventListener;
import org.osgi.service.remoteserviceadmin.ExportReference;
import org.osgi.service.remoteserviceadmin.ExportRegistration;
import org.osgi.service.remoteserviceadmin.RemoteConstants;
import org.osgi.service.remoteserviceadmin.RemoteServiceAdmin;
import org.osgi.util.tracker.ServiceTracker;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Exports through Aries, and keeps each export true to its service's properties. Aries's topology manager asks only when a
 * service is registered, and overlooks one that ceases to be exported. So where a change begins or ends an export, this
 * tells discovery itself. Thread-safe.
 */
final class Exporter implements ServiceListener {
    private static final Logger LOG = LoggerFactory.getLogger(Exporter.class);

    private final BundleContext context;
    private final RemoteServiceAdmin aries;
    private final WeftDistribution distribution;
    /** All that the topology manager has asked for, refused or not. */
    private final Set<Wanted> wanted = ConcurrentHashMap.newKeySet();

    private final ServiceTracker<EndpointEventListener, EndpointEventListener> discoveries;

    Exporter(BundleContext context, RemoteServiceAdmin aries, WeftDistribution distribution) {
        this.context = context;
        this.aries = aries;
        this.distribution = distribution;
        discoveries = new ServiceTracker<>(context, EndpointEventListener.class, null) {
            @Override
            public EndpointEventListener addingService(ServiceReference<EndpointEventListener> reference) {
                EndpointEventListener listener = super.addingService(reference);
                if (listener != null) {
                    unmanaged().forEach(one -> tell(reference, listener, EndpointEvent.ADDED, one.description));
                }
                return listener;
            }
        };
    }

    void start() {
        context.addServiceListener(this);
        discoveries.open();
    }

    void stop() {
        context.removeServiceListener(this);
        wanted.forEach(Wanted::close);
        discoveries.close();
    }

    Collection<ExportRegistration> open(ServiceReference<?> service, Map<String, ?> more) {
        unmanaged().filter(one -> one.service.equals(service)).forEach(Wanted::close);
        var one = new Wanted(service, more);
        return one.begin() ? List.of(one) : List.of();
    }

    private Stream<Wanted> unmanaged() {
        return wanted.stream().filter(one -> !one.managed);
    }

    @Override
    public void serviceChanged(ServiceEvent event) {
        wanted.stream()
                .filter(one -> one.service.equals(event.getServiceReference()))
                .forEach(one -> one.changed(event.getType()));
    }

    private static boolean isToBeExported(Map<String, Object> properties) {
        return !values(properties, RemoteConstants.SERVICE_EXPORTED_INTERFACES).isEmpty();
    }

    /** What an export cannot change: whether, how and under which promises it is made. */
    private static List<List<String>> termsOf(Map<String, Object> properties) {
        return Stream.of(
                        RemoteConstants.SERVICE_EXPORTED_INTERFACES,
                        RemoteConstants.SERVICE_EXPORTED_CONFIGS,
                        RemoteConstants.SERVICE_EXPORTED_INTENTS,
                        RemoteConstants.SERVICE_EXPORTED_INTENTS_EXTRA)
                .map(key -> values(properties, key))
                .toList();
    }

    private static List<String> values(Map<String, Object> properties, String key) {
        return Objects.requireNonNullElse(StringPlus.normalize(properties.get(key)), List.of());
    }

    private void announce(int change, @Nullable EndpointDescription endpoint) {
        discoveries.getTracked().forEach((reference, listener) -> tell(reference, listener, change, endpoint));
    }

    private static void tell(
            ServiceReference<?> reference,
            EndpointEventListener listener,
            int change,
            @Nullable EndpointDescription endpoint) {
        for (String scope :
                values(FrameworkUtil.asMap(reference.getProperties()), EndpointEventListener.ENDPOINT_LISTENER_SCOPE)) {
            try {
                if (endpoint != null && endpoint.matches(scope)) {
                    listener.endpointChanged(new EndpointEvent(change, endpoint), scope);
                }
            } catch (RuntimeException fault) {
                LOG.error("{} cannot be told of an export", reference, fault);
            }
        }
    }

    /** A service, and its export while it has one. */
    private final class Wanted implements ExportRegistration, ExportReference {
        private final ServiceReference<?> service;
        private final Map<String, ?> more;
        /** Whether the topology manager has this, and tells discovery of its changes and its close. */
        private volatile boolean managed;

        private volatile @Nullable EndpointDescription description;
        private @Nullable ExportRegistration export;
        private List<List<String>> terms = List.of();

        Wanted(ServiceReference<?> service, Map<String, ?> more) {
            this.service = service;
            this.more = more;
        }

        synchronized boolean begin() {
            wanted.add(this);
            export(properties(Map.of()));
            managed = export != null;
            if (service.getBundle() == null) {
                close();
            }
            return export != null;
        }

        /** Does what the topology manager will not. */
        void changed(int how) {
            if (how == ServiceEvent.UNREGISTERING && managed) {
                wanted.remove(this);
            } else if (how == ServiceEvent.UNREGISTERING) {
                close();
            } else if (how == ServiceEvent.MODIFIED && !(managed && isToBeExported(properties(Map.of())))) {
                update(null);
            }
        }

        private Map<String, Object> properties(Map<String, ?> given) {
            Map<String, Object> properties = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            Stream.of(FrameworkUtil.asMap(service.getProperties()), more, given).forEach(properties::putAll);
            return properties;
        }

        private void export(Map<String, Object> properties) {
            terms = termsOf(properties);
            try {
                for (ExportRegistration made : aries.exportService(service, more)) {
                    Throwable fault = made.getException();
                    if (fault != null) {
                        made.close();
                        throw new IllegalArgumentException(fault.toString(), fault);
                    }
                    export = made;
                    description = made.getExportReference().getExportedEndpoint();
                }
            } catch (IllegalArgumentException unfit) {
                // It would keep the topology manager from starting.
                LOG.error("{} is not exported: {}", service, unfit.getMessage());
            }
        }

        /** Returns null if it is not exported now. */
        @Override
        public synchronized @Nullable EndpointDescription update(@Nullable Map<String, ?> given) {
            Map<String, Object> properties = properties(given == null ? Map.of() : given);
            if (export != null && description != null && terms.equals(termsOf(properties))) {
                try {
                    EndpointDescription changed = distribution.update(description, properties);
                    description = changed;
                    export.update(changed.getProperties());
                    announce(EndpointEvent.MODIFIED, managed ? null : changed);
                } catch (IllegalArgumentException unfit) {
                    LOG.error("{} keeps the properties that it was exported with: {}", service, unfit.getMessage());
                }
            } else {
                announce(EndpointEvent.REMOVED, description);
                withdraw();
                if (wanted.contains(this) && isToBeExported(properties)) {
                    export(properties);
                    announce(EndpointEvent.ADDED, description);
                }
            }
            return description;
        }

        private void withdraw() {
            if (export != null) {
                export.close();
            }
            export = null;
            description = null;
        }

        @Override
        public synchronized void close() {
            wanted.remove(this);
            announce(EndpointEvent.REMOVED, managed ? null : description);
            withdraw();
        }

        @Override
        public @Nullable ExportReference getExportReference() {
            return description == null ? null : this;
        }

        @Override
        public @Nullable Throwable getException() {
            return null;
        }

        @Override
        public @Nullable ServiceReference<?> getExportedService() {
            return description == null ? null : service;
        }

        @Override
        public @Nullable EndpointDescription getExportedEndpoint() {
            return description;
        }
    }
}
