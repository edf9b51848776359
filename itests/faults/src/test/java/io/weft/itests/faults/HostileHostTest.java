package io.weft.itests.faults;

import static io.weft.itests.faults.Courier.Memory.ALLOCATED;
import static io.weft.itests.faults.Courier.Memory.DIRECT;
import static io.weft.itests.faults.Courier.Memory.HEAP;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What containers and hardened hosts take away. */
class HostileHostTest {
    private static final int[] SIZES = {8, 4096, 1 << 20};

    @TempDir
    Path folder;

    private static void talkToItself(Child child, String... providers) {
        for (String provider : providers) {
            child.open(provider);
            for (int size : SIZES) {
                child.pass(child, 3, size, ALLOCATED);
            }
            child.ask("finish");
        }
    }

    private static void exchange(Courier station, Child child, Courier.Memory memory) {
        for (int size : SIZES) {
            child.ask("send", 0, 3, size, memory, station.address());
            station.expect(0, 3, size, memory);
            station.send(child.address, 0, 3, size, memory);
            child.ask("expect", 0, 3, size, memory);
        }
        child.ask("finish");
        station.finishSends();
    }

    @Test
    void aFullDevShmDoesNoHarm() throws Exception {
        try (Child child = Child.agent(
                Hosts.after("mount -t tmpfs -o size=64k none /dev/shm; head -c 64k /dev/zero >/dev/shm/all"))) {
            talkToItself(child, "shm");
            assertThat(Long.parseLong(child.ask("counter", "shm.mapped.copies")))
                    .isPositive();
            talkToItself(child, "link", "efa", "gni");
            assertThat(child.failure("open", "libfabric:shm")).startsWith("UNAVAILABLE");
        }
    }

    @Test
    void aReadOnlyDevShmNamesTheCureAndLinkGoesAround() throws Exception {
        try (Child child = Child.agent(Hosts.after("mount -t tmpfs -o ro none /dev/shm"))) {
            assertThat(child.failure("open", "shm")).contains("UNAVAILABLE", "/dev/shm", "set shm.directory");
            assertThat(child.failure("open", "libfabric:shm")).contains("/dev/shm writable");
            talkToItself(child, "link", "efa", "gni");
        }
    }

    @Test
    void aNoexecTemporaryFolderNamesTheCureAndSocketsStillWork() throws Exception {
        try (Child child = Hosts.withNoexec(folder)) {
            for (String provider : List.of("shm", "gni", "libfabric:tcp")) {
                assertThat(child.failure("open", provider)).contains("UNAVAILABLE", "noexec", "jna.tmpdir");
            }
            talkToItself(child, "tcp", "link", "efa");
        }
    }

    @Test
    void withNoHomeFolderOnlyLinksDefaultSecretIsMissing() throws Exception {
        String home = Files.createFile(folder.resolve("file")).resolve("home").toString();
        try (Child child = Child.agent(
                List.of("env", "-u", "XDG_CACHE_HOME", "HOME=" + home),
                "-Duser.home=" + home,
                "-Djava.io.tmpdir=" + folder,
                "-Dweft.link.secret=")) {
            assertThat(child.failure("open", "link")).contains("no home folder", "link.secret.file");
            talkToItself(child, "shm", "tcp", "efa", "gni", "libfabric:tcp");
        }
    }

    /** The JDK gives a user with no passwd entry the home "?". */
    @Test
    void withNoPasswdEntryNothingIsMadeInTheWorkingFolder() throws Exception {
        Path lookalike = Files.createDirectory(folder.resolve("?"));
        try (Child child = Child.agent(
                List.of("env", "-u", "XDG_CACHE_HOME", "-C", folder.toString()),
                "-Duser.home=?",
                "-Dweft.link.secret=")) {
            talkToItself(child, "shm");
            assertThat(child.failure("open", "link")).contains("no home folder", "link.secret.file");
        }
        assertThat(lookalike).isEmptyDirectory();
    }

    /** From a user namespace, the kernel denies both process_vm_readv and the files in /proc of a process outside. */
    @ParameterizedTest
    @ValueSource(strings = {"shm", "link"})
    void aPeerThatMayNotLookIntoThisProcessGetsEverythingThroughTheRing(String provider) throws Exception {
        try (Courier station = new Courier(Courier.hints(provider).withSetting("link.rails", "shm"));
                Child child = Child.agent(List.of("unshare", "--map-current-user"))) {
            child.open(provider);
            exchange(station, child, DIRECT);
            exchange(station, child, ALLOCATED);
            assertThat(child.ask("counter", "shm.process.copies")).isEqualTo("0");
            assertThat(station.counter("shm.process.copies")).isPositive();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp", "link"})
    void withNoDescriptorsLeftOldPeersFlowAndNewOnesWaitOrAreToldTheCure(String provider) throws Exception {
        // The child ends last, since a station's close waits for its acknowledgements.
        try (Child child = Child.agent(Hosts.FEW_DESCRIPTORS);
                Courier old = new Courier(provider);
                Courier late = new Courier(Courier.hints(provider).withSetting("connect.timeout", "120s"));
                Courier unknown = new Courier(provider)) {
            Address address = child.open(provider);
            exchange(old, child, HEAP);
            child.ask("hoard");

            late.send(address, 100, 1, 8, HEAP);
            old.send(address, 0, 20, 4096, ALLOCATED);
            old.send(address, 20, 1, 8, HEAP);
            old.send(address, 21, 1, 1 << 20, ALLOCATED);
            child.ask("expect", 0, 20, 4096, HEAP);
            child.ask("expect", 20, 1, 8, HEAP);
            child.ask("expect", 21, 1, 1 << 20, HEAP);
            old.finishSends();
            child.ask("send", 0, 1, 8, HEAP, unknown.address());
            assertThat(child.failure("finish")).contains("ulimit -n");
            // A descriptor that was in brief use during the first hoarding is free by now.
            child.ask("hoard");
            assertThat(child.failure("open", provider)).contains("ulimit -n");

            child.ask("release");
            child.ask("expect", 100, 1, 8, HEAP);
        }
    }
}
