package io.weft.link;

import io.weft.api.Address;
import io.weft.link.control.Port;
import io.weft.link.control.Session;
import io.weft.link.control.Site;
import io.weft.link.credentials.Keyring;
import io.weft.link.credentials.Vault;
import io.weft.spi.Connection;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Inbox;
import io.weft.spi.Listener;
import io.weft.spi.Lower;
import io.weft.spi.Region;
import io.weft.spi.RegionBinding;
import io.weft.spi.Transport;
import io.weft.spi.TransportDomain;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** A domain of link: it opens ports and sessions, and tells them as rails and settings change. Used under the gate. */
public final class LinkDomain implements TransportDomain, Keyring.Owner {
    private final Site site;
    private final Vault vault;

    /** By the application's own TLS; under null, that of the settings. */
    private final Map<@Nullable SSLContext, Keyring> keyrings = new HashMap<>(2);

    public LinkDomain(Site site, Vault vault) {
        this.site = site;
        this.vault = vault;
    }

    private Keyring keyring(EndpointSpec spec) {
        return keyrings.computeIfAbsent(spec.tls(), given -> new Keyring(site.context(), vault, given, this));
    }

    @Override
    public boolean hasSessions() {
        return !site.sessions().isEmpty();
    }

    @Override
    public void policyChanged(Keyring keyring) {
        List.copyOf(site.sessions()).forEach(session -> session.policyChanged(keyring));
        List.copyOf(site.ports()).forEach(port -> port.policyChanged(keyring));
    }

    @Override
    public void lowerAdded(Lower lower) {
        if (site.rails().add(lower)) {
            railsChanged();
        }
    }

    @Override
    public void lowerRemoved(Lower lower) {
        site.rails().remove(lower, rail -> {
            List.copyOf(site.sessions()).forEach(session -> session.paths().leave(rail));
            railsChanged();
        });
    }

    @Override
    public void settingsChanged() {
        keyrings.values().forEach(Keyring::review);
        railsChanged();
    }

    private void railsChanged() {
        List.copyOf(site.ports()).forEach(Port::railsChanged);
        List.copyOf(site.sessions()).forEach(session -> session.paths().review());
    }

    @Override
    public Transport openTransport(EndpointSpec spec, Transport.Owner owner) {
        return Port.openTransport(site, keyring(spec), spec, owner);
    }

    @Override
    public Listener listen(EndpointSpec spec, Listener.Owner owner) {
        return Port.listen(site, keyring(spec), spec, owner);
    }

    @Override
    public Connection connect(EndpointSpec spec, Address listener, byte[] data, Inbox inbox) {
        return Session.dial(site, keyring(spec), null, listener, data, inbox);
    }

    @Override
    public @Nullable RegionBinding register(Region region) {
        return region.counted() || !region.buffer().isDirect()
                ? null
                : site.rails().register(region);
    }

    @Override
    public void close() {
        site.rails().close();
    }
}
