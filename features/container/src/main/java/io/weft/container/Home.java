package io.weft.container;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Finds the folder with {@code bin/weft} and the bundles. Used by the main thread. */
final class Home {
    private static final String PROPERTY = "io.weft.home";

    private Home() {}

    /** The one that {@code bin/weft} named; else the one inside the runnable jar, which it unpacks into the storage. */
    static Path find(Path storage) throws IOException {
        String named = System.getProperty(PROPERTY);
        if (named != null) {
            return Path.of(named);
        }
        Path jar = Path.of(URI.create(
                Home.class.getProtectionDomain().getCodeSource().getLocation().toString()));
        try (FileSystem contents = FileSystems.newFileSystem(jar)) {
            Path packed = contents.getPath("home");
            if (!Files.exists(packed)) {
                throw new IOException("the system property " + PROPERTY + " is not set; start it with bin/weft");
            }
            try (Stream<Path> files = Files.walk(packed)) {
                for (Path file : files.toList()) {
                    Files.copy(file, storage.resolve(file.toString()));
                }
            }
        }
        Path home = storage.resolve("home");
        home.resolve("bin/weft").toFile().setExecutable(true);
        System.setProperty(PROPERTY, home.toString());
        return home;
    }
}
