package io.weft.provider.gni;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** What this process's descriptors refer to. */
final class Descriptors {
    private Descriptors() {}

    static Map<Path, String> all() throws IOException {
        Map<Path, String> targets = new HashMap<>();
        try (DirectoryStream<Path> links = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
            for (Path link : links) {
                try {
                    targets.put(link, Files.readSymbolicLink(link).toString());
                } catch (NoSuchFileException closedMeanwhile) {
                    targets.remove(link);
                }
            }
        }
        return targets;
    }

    /** The sockets, memory files and the like, which leaves out the jars that classes are loaded from. */
    static long countUnnamed() throws IOException {
        return all().values().stream()
                .filter(target -> !target.startsWith("/") || target.startsWith("/memfd:"))
                .count();
    }
}
