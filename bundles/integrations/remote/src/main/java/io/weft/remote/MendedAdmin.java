package io.weft.remote;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.aries.rsa.spi.DistributionProvider;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.remoteserviceadmin.EndpointDescription;
import org.osgi.service.remoteserviceadmin.EndpointEventListener;
import org.osgi.service.remoteserviceadmin.ExportReference;
import org.osgi.service.remoteserviceadmin.ExportRegistration;
import org.osgi.service.remoteserviceadmin.ImportReference;
import org.osgi.service.remoteserviceadmin.ImportRegistration;
import org.osgi.service.remoteserviceadmin.RemoteServiceAdmin;

/**
 * Aries's Remote Service Admin for Weft, with changes of properties made to work. Aries 1.16 describes a changed export
 * by its service's properties alone, private ones included, and never passes a change on to an import. Thread-safe.
 */
@Component(
        immediate = true,
        service = {})
public final class MendedAdmin implements RemoteServiceAdmin {
    static final String MARK = "weft.mended";

    private final RemoteServiceAdmin aries;
    private final WeftDistribution distribution;
    private final Importer importer;
    private final Exporter exporter;
    private final List<ServiceRegistration<?>> registrations = new ArrayList<>();

    @Activate
    public MendedAdmin(
            BundleContext context,
            @Reference(target = Concealment.ARIES) RemoteServiceAdmin aries,
            @Reference(target = "(remote.configs.supported=weft)") DistributionProvider provider) {
        this.aries = aries;
        distribution = (WeftDistribution) provider;
        importer = new Importer(aries, distribution.imports);
        exporter = new Exporter(context, aries, distribution);
    }

    @Activate
    void register(BundleContext context) {
        exporter.start();
        registrations.add(context.registerService(
                EndpointEventListener.class,
                importer,
                FrameworkUtil.asDictionary(
                        Map.of(EndpointEventListener.ENDPOINT_LISTENER_SCOPE, "(service.imported.configs=weft)"))));
        Map<String, Object> properties = new HashMap<>(distribution.serviceProperties());
        properties.put(MARK, true);
        registrations.add(
                context.registerService(RemoteServiceAdmin.class, this, FrameworkUtil.asDictionary(properties)));
    }

    @Deactivate
    void unregister() {
        registrations.forEach(ServiceRegistration::unregister);
        exporter.stop();
    }

    @Override
    public Collection<ExportRegistration> exportService(ServiceReference<?> service, @Nullable Map<String, ?> more) {
        return exporter.open(service, more == null ? Map.of() : more);
    }

    @Override
    public @Nullable ImportRegistration importService(EndpointDescription endpoint) {
        return endpoint.getConfigurationTypes().contains(WeftDistribution.TYPE) ? importer.open(endpoint) : null;
    }

    @Override
    public Collection<ExportReference> getExportedServices() {
        return aries.getExportedServices();
    }

    @Override
    public Collection<ImportReference> getImportedEndpoints() {
        return aries.getImportedEndpoints();
    }
}
