package io.weft.container;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.stream.Stream;

/**
 * The framework's private temporary folder. Its owner holds a lock in it, by which the next container tells the folders
 * that killed ones left behind, and deletes them. Not thread-safe.
 */
record Storage(Path folder, FileChannel lock) implements AutoCloseable {
    private static final String PREFIX = "weft-container-";
    private static final String LOCK = "lock";
    /** A younger folder may belong to a container that is about to lock it. */
    private static final Duration LEAST_AGE = Duration.ofMinutes(1);

    static Storage create(Path parent) throws IOException {
        Path folder;
        try {
            folder = Files.createTempDirectory(parent, PREFIX);
        } catch (IOException failure) {
            throw new IOException(
                    "cannot make a folder in " + parent + "; name another with JAVA_OPTS=-Djava.io.tmpdir=FOLDER",
                    failure);
        }
        var lock = FileChannel.open(folder.resolve(LOCK), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        lock.lock();
        UserPrincipal user = Files.getOwner(folder);
        try (DirectoryStream<Path> folders = Files.newDirectoryStream(parent, PREFIX + "*")) {
            for (Path other : folders) {
                if (!other.equals(folder)) {
                    deleteIfAbandoned(other, user);
                }
            }
        }
        return new Storage(folder, lock);
    }

    private static void deleteIfAbandoned(Path other, UserPrincipal user) {
        try {
            if (!Files.isDirectory(other, LinkOption.NOFOLLOW_LINKS)
                    || !Files.getOwner(other, LinkOption.NOFOLLOW_LINKS).equals(user)
                    || Files.getLastModifiedTime(other)
                            .toInstant()
                            .isAfter(Instant.now().minus(LEAST_AGE))) {
                return;
            }
            try (var otherLock = FileChannel.open(other.resolve(LOCK), StandardOpenOption.WRITE)) {
                if (otherLock.tryLock() != null) {
                    deleteTree(other);
                }
            }
        } catch (IOException | UncheckedIOException raced) {
            // Its owner, or another container, is deleting it.
        }
    }

    private static void deleteTree(Path root) throws IOException {
        try (Stream<Path> tree = Files.walk(root)) {
            for (Path path : tree.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(path);
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (lock) {
            deleteTree(folder);
        }
    }
}
