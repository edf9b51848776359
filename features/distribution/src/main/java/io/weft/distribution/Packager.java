package io.weft.distribution;

import aQute.bnd.osgi.FileResource;
import aQute.bnd.osgi.Jar;
import aQute.bnd.osgi.repository.SimpleIndexer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.Attributes;

/** Writes the kar, the repository with its index and BOM, p2's input and the runnable jar. Runs on one thread. */
public final class Packager {
    private Packager() {}

    /** Takes the checkout, the build's folder, which has the bundles in {@code dependencies}, and the version. */
    public static void main(String[] arguments) throws Exception {
        Path checkout = Path.of(arguments[0]).normalize();
        Path target = Path.of(arguments[1]);
        String version = arguments[2];
        Path repository = target.resolve("repository");

        List<Feature> features = Feature.derive(Bundle.allIn(target.resolve("dependencies")), version);
        Karaf.write(features, version, repository, target.resolve("weft-" + version + ".kar"));
        Eclipse.write(features, target.resolve("p2-source"));
        index(features, repository);
        Maven.write(checkout, version, repository);
        runnableJar(checkout.resolve("features/container/target/home"), target.resolve("weft-" + version + ".jar"));
    }

    private static void index(List<Feature> features, Path repository) throws IOException {
        List<Bundle> bundles = features.stream()
                .flatMap(feature -> feature.bundles().stream())
                .distinct()
                .toList();
        for (Bundle bundle : bundles) {
            Folders.copy(bundle.file, repository.resolve(bundle.path));
        }
        new SimpleIndexer()
                .name("Weft")
                .base(repository.toUri())
                .files(bundles.stream()
                        .map(bundle -> repository.resolve(bundle.path).toFile())
                        .toList())
                .index(repository.resolve("index.xml").toFile());
    }

    /** The launcher and Felix, with the whole home inside for the launcher to unpack. */
    private static void runnableJar(Path home, Path file) throws Exception {
        try (var jar = new Jar(home.resolve("lib/weft-container.jar").toFile());
                var felix = new Jar(
                        home.resolve("lib/org.apache.felix.framework.jar").toFile())) {
            Attributes headers = jar.getManifest().getMainAttributes();
            headers.remove(Attributes.Name.CLASS_PATH);
            headers.putValue("Enable-Native-Access", "ALL-UNNAMED");
            jar.addAll(felix);
            for (Path part : Folders.find(home, ".*\\.jar|bin/weft")) {
                jar.putResource("home/" + home.relativize(part), new FileResource(part));
            }
            jar.write(file.toFile());
        }
    }
}
