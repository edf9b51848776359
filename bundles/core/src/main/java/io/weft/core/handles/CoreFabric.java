package io.weft.core.handles;

import io.weft.api.Capability;
import io.weft.api.Domain;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Fabric;
import io.weft.api.FabricInfo;
import io.weft.api.Handle;
import io.weft.api.Hints;
import io.weft.api.WaitSet;
import io.weft.api.WeftException;
import io.weft.core.discovery.Candidate;
import io.weft.core.operations.Checks;
import io.weft.core.platform.Platform;
import io.weft.core.progress.Waits;
import io.weft.core.settings.Configuration;
import io.weft.spi.EndpointSpec;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A provider's offers on one device, and the domains and wait sets opened on them. Thread-safe. */
final class CoreFabric implements Fabric {
    final Platform platform;
    final Candidate chosen;
    final CoreRegistry registry;
    private final Map<EndpointType, FabricInfo> infos = new EnumMap<>(EndpointType.class);
    private final FabricInfo info;
    private final Set<Handle> children = new LinkedHashSet<>();
    private boolean closed;

    CoreFabric(Platform platform, CoreRegistry registry, Candidate chosen, List<Candidate> offers, Hints hints) {
        this.platform = platform;
        this.registry = registry;
        this.chosen = chosen;
        info = chosen.info(hints);
        infos.put(info.type(), info);
        offers.forEach(offer -> infos.putIfAbsent(offer.offer().type(), offer.info(hints)));
    }

    @Override
    public FabricInfo info() {
        return info;
    }

    FabricInfo info(EndpointType type) {
        FabricInfo found = infos.get(type);
        if (found == null) {
            throw new WeftException(ErrorCode.UNSUPPORTED, info.provider() + " has no " + type + " endpoints");
        }
        if (info.hints().tls() != null && !found.has(Capability.TLS)) {
            throw new WeftException(ErrorCode.UNSUPPORTED, info.provider() + " has no TLS on " + type + " endpoints");
        }
        return found;
    }

    /** Lets each provider of the stack refuse an endpoint, or do slow work for it. Called outside the gate. */
    EndpointSpec prepare(EndpointSpec spec) {
        Configuration settings = platform.settings(info.hints());
        for (Candidate layer = chosen.opened(); layer != null; layer = layer.beneath()) {
            settings.container().refuseUnprotected(layer.provider().name());
            layer.provider().call(provider -> {
                provider.prepare(spec, settings);
                return spec;
            });
        }
        return spec;
    }

    @Override
    public Domain openDomain() {
        return open(false);
    }

    CoreDomain openOwningDomain() {
        return open(true);
    }

    private CoreDomain open(boolean ownsFabric) {
        Checks.authorizationKey(info, info.hints().authorizationKey());
        return platform.survey(info.hints(), survey -> {
            CoreDomain domain = adopt(new CoreDomain(this, ownsFabric));
            try {
                domain.life.start(survey);
                return domain;
            } catch (RuntimeException fault) {
                domain.life.closeWithChildren();
                throw fault;
            }
        });
    }

    @Override
    public WaitSet openWaitSet() {
        return adopt(new CoreWaitSet(this));
    }

    @Override
    public boolean tryWait(Handle handle) {
        requireOpen();
        boolean streams = info.type() == EndpointType.STREAM;
        if (!(handle instanceof WaitableHandle waitable)
                || waitable.domain.fabric() != this
                || (streams && !(handle instanceof CoreStream))) {
            throw new IllegalArgumentException(
                    handle + " is not " + (streams ? "an endpoint" : "a waitable handle") + " of " + this);
        }
        boolean idle = Waits.look(waitable) >= 0;
        waitable.requireOpen();
        return idle;
    }

    private synchronized <T extends Handle> T adopt(T child) {
        requireOpen();
        children.add(child);
        return child;
    }

    synchronized void closed(Handle child) {
        children.remove(child);
    }

    private synchronized void requireOpen() {
        if (closed) {
            throw DomainHandle.alreadyClosed(this);
        }
    }

    @Override
    public <T> T extension(Class<T> type) {
        return Extensions.proxy(type, info, call -> {
            requireOpen();
            return platform.survey(
                    Hints.any(),
                    any -> call.on(chosen.provider().<@Nullable T>call(provider -> provider.extension(type))));
        });
    }

    @Override
    public void close() {
        synchronized (this) {
            if (!children.isEmpty()) {
                throw DomainHandle.busy(this, children);
            }
            closed = true;
        }
        registry.closed(this);
    }

    void closeWithChildren() {
        List<Handle> open;
        synchronized (this) {
            closed = true;
            open = List.copyOf(children);
        }
        Platform.closeAll(open.stream().filter(CoreDomain.class::isInstance).map(domain -> ((CoreDomain) domain).life));
        open.forEach(Handle::close);
        registry.closed(this);
    }

    @Override
    public String toString() {
        return "fabric " + info.provider();
    }
}
