package io.weft.core.discovery;

import io.weft.api.Address;
import io.weft.api.ApiVersion;
import io.weft.api.Capability;
import io.weft.api.Hints;
import io.weft.api.Limits;
import io.weft.api.Rejection;
import io.weft.spi.Offer;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Compares hints with an offer, and names the first attribute that differs. Stateless. */
final class HintCheck {
    private static final List<Map.Entry<String, Function<Limits, Integer>>> LIMITS = List.of(
            Map.entry("message size", Limits::messageSize),
            Map.entry("inject size", Limits::injectSize),
            Map.entry("segments", Limits::segments),
            Map.entry("remote segments", Limits::remoteSegments),
            Map.entry("remote data size", Limits::remoteDataSize),
            Map.entry("connection data size", Limits::connectionDataSize),
            Map.entry("atomic size", Limits::atomicSize));

    private HintCheck() {}

    /** Null if the candidate meets the hints. */
    static @Nullable Rejection check(Hints hints, Candidate candidate) {
        String name = candidate.name();
        Offer offer = candidate.offer();
        String provider = hints.provider();
        if (provider != null && !Survey.covers(provider, name)) {
            return new Rejection(name, "provider", provider, name);
        }
        if (hints.type() != null && hints.type() != offer.type()) {
            return new Rejection(
                    name, "endpoint type", hints.type().name(), offer.type().name());
        }
        if (hints.device() != null && !hints.device().equals(offer.device())) {
            return new Rejection(name, "device", hints.device(), offer.device());
        }
        ApiVersion api = hints.apiVersion();
        if (api.compareTo(ApiVersion.OLDEST) < 0 || api.compareTo(ApiVersion.CURRENT) > 0) {
            return new Rejection(name, "API version", api.toString(), ApiVersion.OLDEST + " to " + ApiVersion.CURRENT);
        }
        Set<Capability> missing = EnumSet.noneOf(Capability.class);
        missing.addAll(hints.capabilities());
        if (hints.tls() != null) {
            missing.add(Capability.TLS);
        }
        if (hints.authorizationKey() != null) {
            missing.add(Capability.AUTHORIZATION_KEYS);
        }
        missing.removeAll(offer.capabilities());
        if (!missing.isEmpty()) {
            List<Capability> offered = offer.capabilities().stream().sorted().toList();
            return new Rejection(name, "capabilities", missing.toString(), offered.toString());
        }
        for (Address address : new Address[] {hints.local(), hints.remote()}) {
            if (address != null && !address.scheme().equals(offer.scheme())) {
                return new Rejection(name, "address", address.toString(), offer.scheme() + "://");
            }
        }
        for (var limit : LIMITS) {
            int wanted = limit.getValue().apply(hints.limits());
            int offered = limit.getValue().apply(offer.limits());
            if (wanted > offered) {
                return new Rejection(name, limit.getKey(), Integer.toString(wanted), Integer.toString(offered));
            }
        }
        return null;
    }
}
