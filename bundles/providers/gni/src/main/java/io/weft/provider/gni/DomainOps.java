package io.weft.provider.gni;

import io.weft.api.MemoryRegion;
import io.weft.api.WeftException;
import io.weft.api.gni.GniCacheStatistics;
import io.weft.api.gni.GniDomainOps;
import io.weft.api.gni.GniValue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A domain's own operations. */
final class DomainOps implements GniDomainOps {
    private static final Logger LOG = LoggerFactory.getLogger(DomainOps.class);

    private final GniDomain domain;

    DomainOps(GniDomain domain) {
        this.domain = domain;
    }

    @Override
    public <T> T get(GniValue<T> value) {
        return domain.values.get(value);
    }

    @Override
    public Object get(int id) {
        return get(GniValue.of(id));
    }

    @Override
    public <T> void set(GniValue<T> value, T to) {
        set(value.id(), to);
    }

    @Override
    public void set(int id, Object to) {
        GniValue<?> value = GniValue.of(id);
        if (!value.type().isInstance(to)) {
            throw Values.senseless(value, to, "its type is " + value.type().getSimpleName());
        } else if (value == GniValue.MR_UDREG_REG_LIMIT && (int) to < 0) {
            throw Values.senseless(value, to, "it is negative");
        }
        domain.values.put(
                value, value == GniValue.MR_CACHE ? cacheNamed((String) to).toString() : to);
        applyIfSensible(domain::applyTuning);
        applyIfSensible(domain::applyLimits);
    }

    private static void applyIfSensible(Runnable applying) {
        try {
            applying.run();
        } catch (WeftException senseless) {
            LOG.debug("the domain keeps its earlier values in force: {}", senseless.getMessage());
        }
    }

    private CacheKind cacheNamed(String name) {
        CacheKind kind;
        try {
            kind = CacheKind.named(name);
        } catch (IllegalArgumentException unknown) {
            throw Values.senseless(GniValue.MR_CACHE, name, String.valueOf(unknown.getMessage()));
        }
        if (domain.registrationsIfAny() != null) {
            throw Values.senseless(GniValue.MR_CACHE, name, "the cache is already in use");
        } else if (domain.scalable && kind != CacheKind.NONE) {
            throw Values.senseless(GniValue.MR_CACHE, name, "scalable registration has no cache");
        }
        return kind;
    }

    @Override
    public void flushCache() {
        Registrations registrations = domain.registrationsIfAny();
        if (registrations != null) {
            registrations.flush();
        }
    }

    @Override
    public GniCacheStatistics cacheStatistics() {
        Registrations registrations = domain.registrationsIfAny();
        return registrations == null ? new GniCacheStatistics(0, 0, 0, 0, 0, 0) : registrations.statistics();
    }

    @Override
    public void refresh(MemoryRegion region, int offset, int length) {
        domain.regions().refresh(region, offset, length);
    }

    @Override
    public int referenceCount() {
        return domain.referenceCount();
    }
}
