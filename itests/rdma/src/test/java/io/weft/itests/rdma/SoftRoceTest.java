package io.weft.itests.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.testing.Bytes;
import io.weft.testing.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** verbs on Linux's Soft-RoCE driver, in an emulated guest. The guest's own time limit ends each run. */
class SoftRoceTest {
    private static final String RUNNER =
            Path.of("../with-soft-roce").toAbsolutePath().toString();
    private static final String WEFT = System.getProperty("container.command");
    private static final String QUICK_JVM = "-XX:TieredStopAtLevel=1";
    private static final String SMOKE = String.join(
            "|",
            "Messages.remoteDataReachesTheCompletion",
            "CONNECTED RemoteMemory.aWriteWithDataCompletesAtTheTarget",
            "CONNECTED Connections.aRejectionCarriesData");

    @TempDir
    Path folder;

    private String inGuest(Object... command) throws Exception {
        String output = Command.of("env", "SOFT_ROCE_TIMEOUT=1800", "JAVA_OPTS=" + QUICK_JVM, RUNNER, command)
                .in(folder)
                .run(Duration.ofHours(1));
        System.out.println(output);
        return output;
    }

    private void runKit(String only, boolean twoProcesses) throws Exception {
        String output = inGuest(
                Command.JAVA,
                "-XX:+UseSerialGC",
                QUICK_JVM,
                "-cp",
                Command.CLASS_PATH,
                "-Dkit.only=" + only,
                "-Dkit.patience=120",
                "-Dtwo.processes=" + twoProcesses,
                Suite.class.getName(),
                SoftRoceKit.class.getName());
        // One test is no part of the kit.
        assertThat(output).contains(" passed, 0 failed").doesNotContainPattern("(?m)^1 passed");
    }

    private String demo(String... options) throws Exception {
        byte[] bytes = Bytes.pattern(3 << 20);
        Path file = Files.write(folder.resolve("file"), bytes);
        String output = inGuest(WEFT, "demo", "--json", file, options);
        String sha256 =
                HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
        assertThat(output).contains("received  SHA-256 " + sha256, "0 lost, 0 duplicated, 0 reordered");
        return output;
    }

    @Test
    void eachTypeOfEndpointCarriesMessages() throws Exception {
        runKit(SMOKE, false);
    }

    @Tag("full")
    @ParameterizedTest
    @ValueSource(strings = {"^RELIABLE_DATAGRAM", "^CONNECTED", "^DATAGRAM"})
    void itConforms(String type) throws Exception {
        runKit(type, true);
    }

    @Tag("full")
    @Test
    void theDemoMovesAFile() throws Exception {
        assertThat(demo("-p", "verbs")).contains("On verbs:");
    }

    @Tag("full")
    @Test
    void linkMovesTrafficToTcpAndBackAsTheBundleGoesAndComes() throws Exception {
        assertThat(demo("-p", "link", "--set", "link.rails=verbs,tcp"))
                .containsSubsequence("traffic on verbs", "remove verbs", "traffic on tcp", "traffic on verbs");
    }

    @Tag("full")
    @Test
    void pingpongCompletesAgainstLibfabricInBothRoles() throws Exception {
        pingpong(
                "verbs",
                Path.of(System.getProperty("itests.conda"), "libfabric", "lib").toString(),
                "verbs",
                "msg");
    }

    @Tag("full")
    @Test
    void theBridgeSpeaksRxmWithLibfabric() throws Exception {
        pingpong("libfabric:verbs", "", "verbs;ofi_rxm", "rdm");
    }

    @Tag("full")
    @Test
    void weftCheckPasses() throws Exception {
        assertThat(inGuest(WEFT, "check", "-p", "verbs", "--seconds=0")).containsPattern("result +passed");
    }

    /** The guest's kernel has VLANs, which this machine's may lack. */
    @Tag("full")
    @Test
    void mlx5FindsTheVlanOfAnInterfaceWithNoPrivilege() throws Exception {
        Path finder = folder.resolve("find-vlans");
        Command.of("gcc", "-o", finder, "src/test/c/find-vlans.c", "../../native-fragments/mlx5/src/weft_mlx5/frames.c")
                .run();
        String script = "PATH=$PATH:/usr/sbin; ip link add link roce0 name feed type vlan id 7; $0 feed roce0";
        assertThat(inGuest("sh", "-ec", script, finder)).contains("feed: 7", "roce0: 0");
    }

    private void pingpong(String... arguments) throws Exception {
        String output = inGuest(Path.of("src/test/sh/pingpong").toAbsolutePath().toString(), WEFT, arguments);
        // Six sizes, from each program in each role.
        assertThat(output.lines().filter(line -> line.matches("[0-9]\\S*\\s+3\\s.*")))
                .hasSize(6 * 4);
    }
}
