package io.weft.distribution;

import java.nio.file.Path;
import java.util.List;

/** Describes the features to Karaf and to Eclipse, whose own plugins then pack them. Runs on one thread. */
public final class Packager {
    private Packager() {}

    /** Takes the repository that has the bundles, the version, Karaf's descriptor and the folder for p2's input. */
    public static void main(String[] arguments) throws Exception {
        String version = arguments[1];
        List<Feature> features = Feature.derive(Bundle.allIn(Path.of(arguments[0])), version);
        Karaf.write(features, version, Path.of(arguments[2]));
        Eclipse.write(features.stream().filter(one -> !one.needsPaxWeb()).toList(), Path.of(arguments[3]));
    }
}
