package io.weft.distribution;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;

/** File chores. Thread-safe. */
final class Folders {
    private Folders() {}

    /** The files whose paths from the folder match, in order. */
    static List<Path> find(Path folder, String pattern) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(file -> Files.isRegularFile(file)
                            && folder.relativize(file).toString().matches(pattern))
                    .sorted()
                    .toList();
        }
    }

    static void copy(Path file, Path target) throws IOException {
        Files.createDirectories(target.getParent());
        Files.copy(file, target, StandardCopyOption.REPLACE_EXISTING);
    }
}
