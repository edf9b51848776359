package io.weft.nativeaccess;

import com.sun.jna.Platform;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * A fragment's library as a file, under a name that no other load has: the dynamic linker knows a library by its path,
 * and would answer a second load with the old code. Closing deletes the file, which stays loaded. Not thread-safe.
 */
record FragmentCopy(Path path) implements AutoCloseable {
    private static final String FOLDER = "native/" + Platform.RESOURCE_PREFIX + "/";
    private static final String FOLDER_CURE =
            "; set the system property jna.tmpdir to a folder that is writable and not mounted noexec";

    /** Reads through the class loader, which sees the wired revision of a fragment even while an update is pending. */
    static FragmentCopy of(Class<?> host, String file) {
        Path folder = Path.of(System.getProperty("jna.tmpdir", System.getProperty("java.io.tmpdir")));
        try (InputStream library = host.getResourceAsStream("/" + FOLDER + file)) {
            if (library == null) {
                awaitFragment(host);
                throw new WeftException(ErrorCode.UNAVAILABLE, whyMissing(host, file));
            }
            return write(library, folder, file);
        } catch (IOException fault) {
            throw new WeftException(
                    ErrorCode.UNAVAILABLE, "cannot copy " + file + " to " + folder + " (" + fault + ")" + FOLDER_CURE);
        }
    }

    private static void awaitFragment(Class<?> host) {
        try {
            LateFragment.await(host);
        } catch (NoClassDefFoundError noFramework) {
            // On a plain class path, no fragment can come later.
        }
    }

    private static FragmentCopy write(InputStream library, Path folder, String file) throws IOException {
        Path path = Files.createTempFile(
                folder.toAbsolutePath(),
                "weft-",
                "-" + file,
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        try (OutputStream out = Files.newOutputStream(path)) {
            library.transferTo(out);
            if (!Files.isExecutable(path)) {
                throw new IOException("it is mounted noexec");
            }
        } catch (IOException fault) {
            Files.deleteIfExists(path);
            throw fault;
        }
        return new FragmentCopy(path);
    }

    private static String whyMissing(Class<?> host, String file) throws IOException {
        try (InputStream note = host.getResourceAsStream("/" + FOLDER + "skipped.txt")) {
            if (note != null) {
                return "its native fragment was not built: "
                        + new String(note.readAllBytes(), StandardCharsets.UTF_8).strip();
            }
        }
        return "its native fragment for " + Platform.RESOURCE_PREFIX + ", with " + file + ", is missing; install the"
                + " fragment of the same version, as a bundle or on the class path";
    }

    @Override
    public void close() {
        try {
            Files.deleteIfExists(path);
        } catch (IOException fault) {
            throw new WeftException(ErrorCode.IO, "cannot delete " + path, fault);
        }
    }
}
