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
        var draft = new Draft(this);
        draft.provider = name;
        return draft.toHints();
    }

    public Hints withDevice(@Nullable String name) {
        var draft = new Draft(this);
        draft.device = name;
        return draft.toHints();
    }

    public Hints withType(@Nullable EndpointType wanted) {
        var draft = new Draft(this);
        draft.type = wanted;
        return draft.toHints();
    }

    /** Adds to the capabilities already asked for. */
    public Hints withCapabilities(Capability... wanted) {
        var draft = new Draft(this);
        draft.capabilities = new HashSet<>(capabilities);
        draft.capabilities.addAll(List.of(wanted));
        return draft.toHints();
    }

    public Hints withLocal(@Nullable Address address) {
        var draft = new Draft(this);
        draft.local = address;
        return draft.toHints();
    }

    public Hints withRemote(@Nullable Address address) {
        var draft = new Draft(this);
        draft.remote = address;
        return draft.toHints();
    }

    public Hints withApiVersion(ApiVersion version) {
        var draft = new Draft(this);
        draft.apiVersion = version;
        return draft.toHints();
    }

    public Hints withLimits(Limits least) {
        var draft = new Draft(this);
        draft.limits = least;
        return draft.toHints();
    }

    public Hints withSetting(String key, String value) {
        var draft = new Draft(this);
        draft.settings = new HashMap<>(settings);
        draft.settings.put(key, value);
        return draft.toHints();
    }

    public Hints withTls(@Nullable SSLContext context) {
        var draft = new Draft(this);
        draft.tls = context;
        return draft.toHints();
    }

    public Hints withAuthorizationKey(@Nullable AuthorizationKey key) {
        var draft = new Draft(this);
        draft.authorizationKey = key;
        return draft.toHints();
    }

    /** Leaves out the values of settings, which may be secret. */
    @Override
    public String toString() {
        return "Hints[provider=%s, device=%s, type=%s, capabilities=%s, local=%s, remote=%s, settings=%s]"
                .formatted(provider, device, type, capabilities, local, remote, settings.keySet());
    }

    /** A copy that can be changed, so that a {@code with} method names only its own component. */
    private static final class Draft {
        private @Nullable String provider;
        private @Nullable String device;
        private @Nullable EndpointType type;
        private Set<Capability> capabilities;
        private @Nullable Address local;
        private @Nullable Address remote;
        private ApiVersion apiVersion;
        private Limits limits;
        private Map<String, String> settings;
        private @Nullable SSLContext tls;
        private @Nullable AuthorizationKey authorizationKey;

        Draft(Hints from) {
            provider = from.provider;
            device = from.device;
            type = from.type;
            capabilities = from.capabilities;
            local = from.local;
            remote = from.remote;
            apiVersion = from.apiVersion;
            limits = from.limits;
            settings = from.settings;
            tls = from.tls;
            authorizationKey = from.authorizationKey;
        }

        Hints toHints() {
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
                    tls,
                    authorizationKey);
        }
    }
}
