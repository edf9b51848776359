package io.weft.itests.enterprise;

import aQute.bnd.osgi.Jar;
import java.io.IOException;
import java.nio.file.Path;

/** The bundles that the tests deploy. */
final class Bundles {
    private Bundles() {}

    static Path example() throws IOException {
        return Program.built("itests/example-bundle", "weft-example-[0-9.]+\\.jar");
    }

    /** A provider, as a later version. */
    static Path release(String provider, String version, Path folder) throws Exception {
        Path file = folder.resolve(provider + "-" + version + ".jar");
        try (var jar = new Jar(Program.built("bundles/providers/" + provider, ".*-[0-9.]+\\.jar")
                .toFile())) {
            jar.getManifest().getMainAttributes().putValue("Bundle-Version", version);
            jar.getManifest().getMainAttributes().putValue("Implementation-Version", version);
            jar.write(file.toFile());
        }
        return file;
    }
}
