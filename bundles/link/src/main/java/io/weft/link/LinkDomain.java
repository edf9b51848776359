package io.weft.link;

import io.weft.api.Address;
import io.weft.spi.Channel;
import io.weft.spi.Connection;
import io.weft.spi.DomainContext;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Inbox;
import io.weft.spi.Listener;
import io.weft.spi.Lower;
import io.weft.spi.Transport;
import io.weft.spi.TransportDomain;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A domain's rails and sessions. */
final class LinkDomain implements TransportDomain {
    final DomainContext context;
    final Set<Session> sessions = new LinkedHashSet<>();
    final Set<Port> ports = new LinkedHashSet<>();
    private final List<Rail> rails = new ArrayList<>();
    private int railsAdded;

    LinkDomain(DomainContext context) {
        this.context = context;
    }

    /** The rails that an endpoint may use, best first and, of one name, newest first. */
    List<Rail> rails(Credentials credentials) {
        List<String> named = context.settings().get(LinkSettings.RAILS);
        return rails.stream()
                .filter(rail -> credentials.tls() == null || rail.isPrivateUnderTls())
                .sorted(Comparator.<Rail>comparingInt(rail -> named.indexOf(rail.name))
                        .thenComparingInt(rail -> -rail.offer.rank())
                        .thenComparing(rail -> rail.name)
                        .thenComparingLong(rail -> -rail.versionOrder))
                .toList();
    }

    @Override
    public void lowerAdded(Lower lower) {
        Rail rail = Rail.of(context, lower, ++railsAdded);
        if (rail != null) {
            rails.add(rail);
            railsChanged();
        }
    }

    @Override
    public void lowerRemoved(Lower lower) {
        for (Rail rail : List.copyOf(rails)) {
            if (rail.isOf(lower)) {
                rails.remove(rail);
                List.copyOf(sessions).forEach(session -> session.paths.leave(rail));
                railsChanged();
                rail.close();
            }
        }
    }

    @Override
    public void settingsChanged() {
        railsChanged();
    }

    private void railsChanged() {
        List.copyOf(ports).forEach(Port::railsChanged);
        List.copyOf(sessions).forEach(session -> session.paths.review());
    }

    @Override
    public Transport openTransport(EndpointSpec spec, Transport.Owner owner) {
        Port port = new Port(this, spec, Introduction.Purpose.DIAL, caller -> caller.admit(owner));
        return new Transport() {
            @Override
            public Channel open(Address peer, Inbox inbox) {
                Introduction self = Introduction.dial(port.incarnation, port.address());
                return Dialler.start(LinkDomain.this, port.credentials, port, peer, self, inbox);
            }

            @Override
            public Address address() {
                return port.address();
            }

            @Override
            public void close() {
                port.close();
            }
        };
    }

    @Override
    public Listener listen(EndpointSpec spec, Listener.Owner owner) {
        return new Port(this, spec, Introduction.Purpose.CONNECT, owner::requested);
    }

    @Override
    public Connection connect(EndpointSpec spec, Address listener, byte[] data, Inbox inbox) {
        Credentials credentials = Credentials.of(spec, context.settings());
        return Dialler.start(this, credentials, null, listener, Introduction.connect(data), inbox);
    }

    @Override
    public void close() {
        rails.forEach(Rail::close);
    }
}
