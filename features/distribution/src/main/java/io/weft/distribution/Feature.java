package io.weft.distribution;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a user installs by one name. Immutable.
 *
 * @param name its name, which starts with {@code weft}
 * @param version its version
 * @param description what it is for
 * @param requires the features that it brings
 * @param bundles the bundles that those do not bring
 */
record Feature(String name, String version, String description, List<Feature> requires, List<Bundle> bundles) {
    private static final Set<String> BASE = Set.of("io.weft.core", "io.weft.link", "io.weft.messenger");
    private static final Set<String> USUAL = Set.of("weft-shm", "weft-tcp", "weft-tools");

    /** Other bundles need these, and they have users of their own too. */
    private static final Set<String> IN_THEIR_OWN_RIGHT = Set.of("io.weft.remote", "io.weft.nio");

    /** The bundle whose feature each one's brings, in place of {@code weft-core}. */
    private static final Map<String, String> BRINGS =
            Map.of("io.weft.nio", "io.weft.provider.rstream", "io.weft.jetty", "io.weft.nio");

    /** {@code weft-core}; one for each provider and integration, which no other bundle needs; and {@code weft}. */
    static List<Feature> derive(List<Bundle> all, String version) {
        List<Bundle> base =
                closure(all.stream().filter(one -> BASE.contains(one.name)).toList(), all);
        var core = new Feature("weft-core", version, "The registry, link and the messenger.", List.of(), base);
        List<Feature> features = new ArrayList<>(List.of(core));
        for (Bundle bundle : all) {
            boolean isLibrary = !IN_THEIR_OWN_RIGHT.contains(bundle.name)
                    && all.stream()
                            .filter(other -> other != bundle
                                    && other.isWeft()
                                    && other.processor().isEmpty())
                            .anyMatch(other -> other.needs(bundle));
            if (bundle.processor().isPresent() && !isLibrary) {
                throw new IllegalStateException("the container lacks the host of the fragment " + bundle.name);
            }
            if (bundle.isWeft() && !isLibrary && !base.contains(bundle)) {
                features.add(of(bundle, all, core));
            }
        }
        List<Feature> usual =
                features.stream().filter(one -> USUAL.contains(one.name)).toList();
        features.add(0, new Feature("weft", version, "Weft with shm, tcp and the commands.", usual, List.of()));
        return features;
    }

    private static Feature of(Bundle bundle, List<Bundle> all, Feature core) {
        String name = bundle.name.replaceFirst(".*\\.", "weft-");
        // ZooKeeper is there for the topology manager's discovery.
        List<Bundle> roots = all.stream()
                .filter(one ->
                        one == bundle || (name.equals("weft-zookeeper") && one.name.endsWith("topology-manager")))
                .toList();
        List<Bundle> own = closure(roots, all);
        Feature below = all.stream()
                .filter(one -> one.name.equals(BRINGS.get(bundle.name)))
                .map(one -> of(one, all, core))
                .findFirst()
                .orElse(core);
        own.removeAll(core.bundles);
        own.removeAll(below.bundles);
        return new Feature(name, bundle.version, bundle.description(), List.of(below), own);
    }

    /** Its bundle is a fragment of Pax Web, which only Karaf has. */
    boolean needsPaxWeb() {
        return name.equals("weft-jetty");
    }

    boolean isProvider() {
        return bundles.stream().anyMatch(bundle -> bundle.name.startsWith("io.weft.provider."));
    }

    private static List<Bundle> closure(List<Bundle> roots, List<Bundle> all) {
        List<Bundle> found = new ArrayList<>(roots);
        for (int i = 0; i < found.size(); i++) {
            for (Bundle other : all) {
                if (!found.contains(other) && found.get(i).needs(other)) {
                    found.add(other);
                }
            }
        }
        return found;
    }
}
