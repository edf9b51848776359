package io.weft.itests.faults;

import static io.weft.itests.faults.Station.Memory.HEAP;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Access;
import io.weft.api.Domain;
import io.weft.nativeaccess.Libc;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Changing the user needs root, or sudo with no password, as installing the tests' packages does. */
class AnotherUserTest {
    @TempDir
    Path folder;

    /** The build's folders may be closed to other users. */
    private String openCopyOfClassPath() throws Exception {
        List<String> copies = new ArrayList<>();
        for (String entry : Child.CLASS_PATH.split(File.pathSeparator, -1)) {
            if (!entry.isEmpty() && Files.exists(Path.of(entry))) {
                copies.add(folder.resolve(copies.size() + "-" + Path.of(entry).getFileName())
                        .toString());
                Child.run("cp", "-rL", entry, copies.get(copies.size() - 1));
            }
        }
        Child.run("chmod", "-R", "a+rwX", folder.toString());
        return String.join(File.pathSeparator, copies);
    }

    private static List<Path> memoryFiles() throws IOException {
        List<Path> found = new ArrayList<>();
        try (DirectoryStream<Path> all = Files.newDirectoryStream(
                Path.of("/proc/" + ProcessHandle.current().pid() + "/fd"))) {
            for (Path descriptor : all) {
                try {
                    if (Files.readSymbolicLink(descriptor).toString().startsWith("/memfd:weft")) {
                        found.add(descriptor);
                    }
                } catch (NoSuchFileException closedMeanwhile) {
                    // It was not one of the test's.
                }
            }
        }
        return found;
    }

    @Test
    void anotherUserReachesNoEndpointAndNoRegion() throws Exception {
        List<String> nobody = new ArrayList<>(Libc.geteuid() == 0 ? List.of() : List.of("sudo", "-n"));
        nobody.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
        String classPath = openCopyOfClassPath();
        try (Station shm = new Station(Station.hints("shm").withSetting("shm.directory", folder.toString()));
                Station link = new Station(Station.hints("link"));
                Station gni = new Station(Station.hints("gni"));
                Child stranger = Child.agent(
                        nobody,
                        "-cp",
                        classPath,
                        "-Djna.tmpdir=" + folder,
                        "-Djava.io.tmpdir=" + folder,
                        "-Dweft.shm.directory=" + folder,
                        "-Dweft.link.secret=the secret of another user")) {
            Domain domain = shm.endpoint.domain();
            domain.register(domain.allocate(4096).buffer(), 0, 4096, Access.values());

            stranger.open("shm");
            stranger.ask("send", 0, 1, 8, HEAP, shm.address());
            assertThat(stranger.failure("finish")).startsWith("UNREACHABLE");
            Path socket = folder.resolve("weft-" + Libc.geteuid())
                    .resolve(shm.address().host() + ".sock");
            assertThat(socket).exists();
            assertThat(stranger.failure("connect", socket)).contains("Permission denied");
            assertThat(memoryFiles()).isNotEmpty();
            for (Path file : memoryFiles()) {
                assertThat(stranger.failure("read", file)).contains("AccessDenied");
            }

            stranger.open("link");
            stranger.ask("send", 0, 1, 8, HEAP, link.address());
            assertThat(stranger.failure("finish")).startsWith("UNAUTHORIZED");
            stranger.open("gni");
            stranger.ask("send", 0, 1, 8, HEAP, gni.address());
            assertThat(stranger.failure("finish")).startsWith("UNREACHABLE");

            assertThat(gni.endpoint.events().poll()).isNull();
            assertThat(shm.endpoint.events().poll()).isNull();
            assertThat(link.endpoint.events().poll()).isNull();
        } finally {
            nobody.addAll(List.of("rm", "-rf", folder.resolve("weft-65534").toString()));
            Child.run(nobody.toArray(String[]::new));
        }
    }
}
