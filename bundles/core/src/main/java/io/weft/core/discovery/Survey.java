package io.weft.core.discovery;

import io.weft.api.FabricInfo;
import io.weft.api.Hints;
import io.weft.api.ProviderStatus;
import io.weft.api.Rejection;
import io.weft.api.WeftException;
import io.weft.spi.Offer;
import io.weft.spi.Provider;
import io.weft.spi.Settings;
import io.weft.spi.StreamProtocol;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One look at the installed providers, which probes each at most once, and only if it is wanted. Used by one thread,
 * outside every gate, while no provider can be withdrawn.
 */
public final class Survey {
    private static final Comparator<Candidate> BEST_FIRST =
            Comparator.comparingInt(candidate -> -candidate.offer().rank());

    private final List<Installed> installed;
    private final Settings settings;
    private final Map<Installed, List<Offer>> offers = new HashMap<>();
    private final Map<Installed, String> reasons = new HashMap<>();

    public Survey(Collection<Installed> installed, Settings settings) {
        this.installed = installed.stream().sorted(Installed.ORDER).toList();
        this.settings = settings;
    }

    /** Whether a name from the hints, such as {@code rstream}, includes a candidate's, such as {@code rstream:tcp}. */
    static boolean covers(String wanted, String name) {
        return (name + ":").startsWith(wanted.strip().toLowerCase(Locale.ROOT) + ":");
    }

    /** What meets the hints, best first. */
    public List<Candidate> find(Hints hints) {
        return candidates(hints).stream()
                .filter(candidate -> HintCheck.check(hints, candidate) == null)
                .toList();
    }

    /** Every offer with that very name on that device: one for each endpoint type. */
    public List<Candidate> siblings(FabricInfo info) {
        return find(Hints.any().withProvider(info.provider()).withDevice(info.device())).stream()
                .filter(candidate -> candidate.name().equals(info.provider()))
                .toList();
    }

    public List<Rejection> explain(Hints hints) {
        List<Candidate> candidates = candidates(hints);
        List<Rejection> rejections = new ArrayList<>();
        Set<String> explained = new HashSet<>();
        find(hints).forEach(match -> explained.add(match.name()));
        // An offer of the wanted type, on the wanted device, has the more telling fault.
        candidates.stream()
                .sorted(Comparator.comparing(
                        Candidate::offer,
                        Comparator.comparing((Offer offer) -> offer.type() != hints.type())
                                .thenComparing(offer -> !offer.device().equals(hints.device()))))
                .filter(candidate -> explained.add(candidate.name()))
                .forEach(candidate -> rejections.add(Objects.requireNonNull(HintCheck.check(hints, candidate))));
        candidates.forEach(candidate -> explained.add(candidate.provider().name()));
        for (Installed provider : installed) {
            String name = provider.name();
            if (explained.add(name)) {
                rejections.add(
                        isWanted(provider, hints)
                                ? new Rejection(name, "availability", "a usable provider", reason(provider))
                                : new Rejection(
                                        name,
                                        "provider",
                                        Objects.requireNonNullElse(hints.provider(), "any"),
                                        name + (provider.description().byNameOnly() ? ", only by name" : "")));
            }
        }
        return rejections;
    }

    public List<ProviderStatus> statuses() {
        Map<Installed, List<Candidate>> all = new LinkedHashMap<>();
        List<Candidate> plain = plain(newest(provider -> true));
        installed.forEach(provider -> all.put(provider, with(provider, plain)));
        return all.entrySet().stream()
                .sorted(Comparator.comparingInt(entry -> entry.getValue().isEmpty()
                        ? 1
                        : -entry.getValue().get(0).offer().rank()))
                .map(entry -> status(entry.getKey(), entry.getValue()))
                .toList();
    }

    /** Why providers can take no peer with these settings. It probes nothing. */
    public List<String> faults() {
        return installed.stream()
                .map(this::fault)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
    }

    /** Such a provider keeps its offers, or an application that names none would get a plain one in its place. */
    private @Nullable String fault(Installed provider) {
        try {
            return provider.<@Nullable String>call(running -> {
                running.checkSettings(settings);
                return null;
            });
        } catch (WeftException fault) {
            return provider.name() + " takes no new peer: " + fault.failure().message();
        }
    }

    /** What a provider has met, and what the layers above it make of that. */
    private String evidence(Installed provider) {
        List<Offer> possible = offers(provider).isEmpty() ? features(provider) : offers(provider);
        Stream<String> reservations = installed.stream()
                .map(user ->
                        user.<@Nullable String>call(running -> running.reservation(provider.description(), possible)))
                .filter(Objects::nonNull);
        return Stream.concat(Stream.of(provider.description().evidence()), reservations.distinct())
                .collect(Collectors.joining("; "));
    }

    private List<Offer> features(Installed provider) {
        try {
            return provider.call(running -> running.features(settings));
        } catch (WeftException unknown) {
            return List.of();
        }
    }

    private ProviderStatus status(Installed provider, List<Candidate> found) {
        return new ProviderStatus(
                provider.name(),
                provider.version(),
                found.isEmpty() ? reason(provider) : fault(provider),
                found.isEmpty() ? "none" : found.get(0).offer().backend(),
                evidence(provider),
                found.stream().map(candidate -> candidate.info(Hints.any())).toList());
    }

    /** For each provider of a stack, and each that those use in turn: the usable providers that it wants. */
    public Map<Installed, Map<Installed, List<Offer>>> lowers(Candidate top) {
        Map<Installed, Map<Installed, List<Offer>>> plan = new HashMap<>();
        for (Candidate layer = top.opened(); layer != null; layer = layer.beneath()) {
            addLowers(layer.provider(), plan);
        }
        plan.values().removeIf(Map::isEmpty);
        return plan.isEmpty() ? Map.of() : plan;
    }

    private void addLowers(Installed user, Map<Installed, Map<Installed, List<Offer>>> plan) {
        Map<Installed, List<Offer>> used = new LinkedHashMap<>();
        if (!installed.contains(user) || plan.putIfAbsent(user, used) != null) {
            return;
        }
        for (Installed other : installed) {
            if (!other.name().equals(user.name())
                    && user.call(provider -> provider.uses(other.description(), settings))
                    && !offers(other).isEmpty()) {
                used.put(other, offers(other));
                addLowers(other, plan);
            }
        }
    }

    /** The protocol for a candidate that multiplexes, from the newest version of its provider; otherwise null. */
    public @Nullable StreamProtocol protocol(Candidate top) {
        List<Installed> found = top.multiplexes()
                ? newest(any -> any.name().equals(top.provider().name()))
                : List.of();
        return found.isEmpty() ? null : found.get(0).<@Nullable StreamProtocol>call(Provider::streamProtocol);
    }

    private List<Candidate> candidates(Hints hints) {
        List<Installed> wanted = newest(provider -> isWanted(provider, hints));
        boolean layers = wanted.stream().anyMatch(provider -> offers(provider).isEmpty());
        List<Candidate> lowers = layers || String.valueOf(hints.provider()).contains(":")
                ? plain(newest(provider -> !provider.description().byNameOnly() || isNamed(provider, hints)))
                : plain(wanted);
        List<Candidate> found = wanted.stream()
                .flatMap(provider -> with(provider, lowers).stream())
                .sorted(BEST_FIRST)
                .toList();
        String name = hints.provider();
        return name == null || found.stream().anyMatch(candidate -> covers(name, candidate.name()))
                ? found
                : Stream.concat(found.stream(), fallback(hints, name).stream()).toList();
    }

    private Optional<Candidate> fallback(Hints hints, String name) {
        return installed.stream()
                .filter(provider -> name.contains(":") && isWanted(provider, hints))
                .flatMap(provider ->
                        provider
                                .call(running ->
                                        running.fallbacks(reasons.getOrDefault(provider, "no device here has it")))
                                .stream()
                                .map(offer -> new Candidate(provider, offer, null)))
                .filter(candidate -> covers(name, candidate.name()))
                .findFirst();
    }

    private static boolean isWanted(Installed provider, Hints hints) {
        String name = hints.provider();
        return name == null ? !provider.description().byNameOnly() : covers(name.split(":", -1)[0], provider.name());
    }

    private static boolean isNamed(Installed provider, Hints hints) {
        return (":" + hints.provider() + ":").toLowerCase(Locale.ROOT).contains(":" + provider.name() + ":");
    }

    /** Of each name that passes, the newest version that can run. */
    private List<Installed> newest(Predicate<Installed> wanted) {
        Map<String, Installed> byName = new LinkedHashMap<>();
        for (Installed provider : installed) {
            if (wanted.test(provider) && !byName.containsKey(provider.name()) && canRun(provider)) {
                byName.put(provider.name(), provider);
            }
        }
        return List.copyOf(byName.values());
    }

    private List<Candidate> plain(List<Installed> providers) {
        return providers.stream()
                .flatMap(provider -> offers(provider).stream().map(offer -> new Candidate(provider, offer, null)))
                .sorted(BEST_FIRST)
                .toList();
    }

    /** A provider's own offers, then those that it layers on the others. */
    private List<Candidate> with(Installed provider, List<Candidate> lowers) {
        List<Candidate> found = new ArrayList<>(plain(List.of(provider)));
        for (Candidate lower : lowers) {
            if (canRun(provider) && !lower.provider().name().equals(provider.name())) {
                Offer layered = provider.<@Nullable Offer>call(running -> running.layerOn(lower.offer()));
                if (layered != null) {
                    found.add(new Candidate(provider, layered, lower));
                }
            }
        }
        return found;
    }

    private boolean canRun(Installed provider) {
        return !offers(provider).isEmpty() || !reasons.containsKey(provider);
    }

    private String reason(Installed provider) {
        return reasons.getOrDefault(provider, "it has no device, and no installed provider to be layered on");
    }

    private List<Offer> offers(Installed provider) {
        return offers.computeIfAbsent(provider, probed -> {
            try {
                return List.copyOf(probed.call(running -> running.offers(settings)));
            } catch (WeftException unusable) {
                reasons.put(probed, unusable.failure().message());
                return List.of();
            }
        });
    }
}
