package io.weft.api;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * What an application needs from a provider. Immutable: each {@code with} method returns a changed copy.
 *
 * @param provider a provider's name, such as {@code tcp} or {@code rstream:tcp}; null for the best one
 * @param device the name of a device; null for any
 * @param type the endpoint type; null for any
 * @param capabilities what the endpoint must be able to do
 * @param local the address to listen at; null for a free one that only this host reaches
 * @param remote an address that the endpoint must be able to reach; null for no such need
 * @param apiVersion the semantics that the application expects
 * @param limits the least sizes
 * @param settings values that override the container's settings, for domains opened with these hints
 * @param tls keys and trust for mutual TLS; null for none
 * @param authorizationKey the key of domains opened with these hints; null for the provider's default
 */
public record Hints(
        @Nullable String provider,
        @Nullable String device,
        @Nullable EndpointType type,
        Set<Capability> capabilities,
        @Nullable Address local,
        @Nullable Address remote,
        ApiVersion apiVersion,
        Limits limits,
        Map<String, String> settings,
        @Nullable SSLContext tls,
        @Nullable AuthorizationKey authorizationKey) {
    private static final Hints ANY =
            new Hints(null, null, null, Set.of(), null, null, ApiVersion.CURRENT, Limits.NONE, Map.of(), null, null);

    public Hints {
        capabilities = Set.copyOf(capabilities);
        settings = Map.copyOf(settings);
    }

    /** Hints that every provider meets. */
    public static Hints any() {
        return ANY;
    }

    public Hints withProvider(@Nullable String name) {
        return new Hints(
                name, device, type, capabilities, local, remote, apiVersion, limits, settings, tls, authorizationKey);
    }

    public Hints withDevice(@Nullable String name) {
        return new Hints(
                provider, name, type, capabilities, local, remote, apiVersion, limits, settings, tls, authorizationKey);
    }

    public Hints withType(@Nullable EndpointType wanted) {
        return new Hints(
                provider,
                device,
                wanted,
                capabilities,
                local,
                remote,
                apiVersion,
                limits,
                settings,
                tls,
                authorizationKey);
    }

    /** Adds to the capabilities already asked for. */
    public Hints withCapabilities(Capability... wanted) {
        Set<Capability> all = new HashSet<>(capabilities);
        all.addAll(List.of(wanted));
        return new Hints(
                provider, device, type, all, local, remote, apiVersion, limits, settings, tls, authorizationKey);
    }

    public Hints withLocal(@Nullable Address address) {
        return new Hints(
                provider,
                device,
                type,
                capabilities,
                address,
                remote,
                apiVersion,
                limits,
                settings,
                tls,
                authorizationKey);
    }

    public Hints withRemote(@Nullable Address address) {
        return new Hints(
                provider,
                device,
                type,
                capabilities,
                local,
                address,
                apiVersion,
                limits,
                settings,
                tls,
                authorizationKey);
    }

    public Hints withApiVersion(ApiVersion version) {
        return new Hints(
                provider, device, type, capabilities, local, remote, version, limits, settings, tls, authorizationKey);
    }

    public Hints withLimits(Limits least) {
        return new Hints(
                provider,
                device,
                type,
                capabilities,
                local,
                remote,
                apiVersion,
                least,
                settings,
                tls,
                authorizationKey);
    }

    public Hints withSetting(String key, String value) {
        Map<String, String> all = new HashMap<>(settings);
        all.put(key, value);
        return new Hints(
                provider, device, type, capabilities, local, remote, apiVersion, limits, all, tls, authorizationKey);
    }

    public Hints withTls(@Nullable SSLContext context) {
        return new Hints(
                provider,
                device,
                type,
                capabilities,
                local,
                remote,
                apiVersion,
                limits,
                settings,
                context,
                authorizationKey);
    }

    public Hints withAuthorizationKey(@Nullable AuthorizationKey key) {
        return new Hints(provider, device, type, capabilities, local, remote, apiVersion, limits, settings, tls, key);
    }

    /** Leaves out the values of settings, which may be secret. */
    @Override
    public String toString() {
        return "Hints[provider=%s, device=%s, type=%s, capabilities=%s, local=%s, remote=%s, settings=%s]"
                .formatted(provider, device, type, capabilities, local, remote, settings.keySet());
    }
}
