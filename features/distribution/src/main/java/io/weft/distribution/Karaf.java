package io.weft.distribution;

import java.nio.file.Path;
import java.util.List;

/**
 * Writes Karaf's features. A feature asks for each of Weft's bundles in its own version or a higher one, and only offers
 * its own. So Karaf runs one version of each, the highest that an installed kar or feature offers. Thread-safe.
 */
final class Karaf {
    /** Each upgrade by hand adds a version of this feature: see {@code KarafUpgrades} in weft-tools. */
    private static final String UPGRADES = "weft-upgrades";

    private Karaf() {}

    static void write(List<Feature> features, String version, Path descriptor) throws Exception {
        Xml root = Xml.root("http://karaf.apache.org/xmlns/features/v1.6.0", "features")
                .with("name", "weft-" + version);
        for (Feature feature : features) {
            boolean isWhole = feature.name().equals("weft");
            Xml xml = root.add("feature")
                    .with("name", feature.name())
                    .with("version", feature.version())
                    .with("description", feature.description())
                    .with("install", isWhole ? "auto" : "manual");
            if (feature.isProvider() || feature.requires().isEmpty()) {
                // Below applications, which need a rail to close. Within a level, an upgraded bundle stops first.
                xml.with("start-level", "60");
            }
            feature.requires().forEach(other -> refer(xml, other));
            if (isWhole) {
                // So that a newer kar upgrades the providers that were installed by their own features too.
                features.stream()
                        .filter(other ->
                                other.isProvider() && !feature.requires().contains(other))
                        .forEach(other -> refer(xml, other).with("dependency", "true"));
            } else if (feature.requires().isEmpty()) {
                xml.add("feature").with("dependency", "true").text(UPGRADES);
            } else if (feature.needsPaxWeb()) {
                xml.add("feature").text("pax-web-http-jetty");
            }
            feature.bundles().forEach(bundle -> add(xml, bundle));
        }
        root.add("feature")
                .with("name", UPGRADES)
                .with("version", version)
                .with("hidden", "true")
                .with("install", "manual");
        root.write(descriptor);
    }

    private static Xml refer(Xml feature, Feature other) {
        return feature.add("feature").with("version", other.version()).text(other.name());
    }

    private static void add(Xml feature, Bundle bundle) {
        Xml entry = feature.add("bundle").text(bundle.mavenUrl());
        if (!bundle.name.startsWith("org.apache.aries.rsa.")) {
            // Installed only if something needs it, and Karaf has none that does better.
            entry.with("dependency", "true");
        }
        if (bundle.isWeft()) {
            // A fragment resolves only on its platform. A condition on that would have Karaf take the system bundle
            // for one of the feature's own, and fail every later operation.
            feature.add("requirement")
                    .text("osgi.identity;filter:=\"(&(osgi.identity=%s)(version>=%s))\"%s"
                            .formatted(
                                    bundle.name,
                                    bundle.version,
                                    bundle.processor().isPresent() ? ";resolution:=optional" : ""));
        }
    }
}
