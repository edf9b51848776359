package io.weft.distribution;

import java.nio.file.Path;
import java.util.List;

/** Lays out Eclipse features and their bundles for the p2 publisher. Thread-safe. */
final class Eclipse {
    private Eclipse() {}

    /** A feature lists Weft's bundles alone: p2 finds the others by their packages, in the platform or here. */
    static void write(List<Feature> features, Path folder) throws Exception {
        for (Feature feature : features) {
            Xml xml = Xml.root(null, "feature")
                    .with("id", id(feature))
                    .with("version", feature.version())
                    .with("label", feature.name())
                    .with("provider-name", "Weft");
            xml.add("description").text(feature.description());
            feature.requires()
                    .forEach(other -> xml.add("includes").with("id", id(other)).with("version", other.version()));
            for (Bundle bundle : feature.bundles()) {
                Folders.copy(bundle.file, folder.resolve("plugins/" + bundle.name + "_" + bundle.version + ".jar"));
                if (bundle.isWeft() || bundle.name.startsWith("org.apache.aries.rsa.")) {
                    Xml plugin = xml.add("plugin")
                            .with("id", bundle.name)
                            .with("version", bundle.version)
                            .with("unpack", "false");
                    bundle.processor()
                            .ifPresent(processor -> plugin.with("fragment", "true")
                                    .with("os", "linux")
                                    .with("arch", processor.replace('-', '_')));
                }
            }
            xml.write(folder.resolve("features/" + id(feature) + "/feature.xml"));
        }
    }

    private static String id(Feature feature) {
        return "io." + feature.name().replace('-', '.') + ".feature";
    }
}
