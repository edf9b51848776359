package io.weft.itests.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.testing.Command;
import io.weft.testing.Program;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code weft check}, from the shipped container, on each model. */
class CheckTest {
    private static final Path MODEL = Path.of(DeviceModel.PATH).getParent();

    @TempDir
    Path folder;

    private Command check(String arguments, Map<String, String> environment) {
        Path model = MODEL.resolve(arguments.startsWith("-p efa") ? "libconda.so" : "libdebian.so");
        return Command.of(System.getProperty("container.command"), "check", "--seconds=0", arguments.split(" "))
                .with(Map.of("JAVA_OPTS", DeviceModel.optionsFor(model)))
                .with(environment)
                .in(folder);
    }

    private static String assertPasses(Command check) {
        String report = check.run(Duration.ofMinutes(5));
        System.out.println(report);
        assertThat(report)
                .containsPattern("RMA +ok")
                .containsPattern("swap +ok")
                .containsPattern("result +passed");
        return report;
    }

    @Test
    void itPassesBetweenAListenerAndACaller() {
        assertPassesAgainst(Map.of());
    }

    @Test
    void aListenerWhoseDeviceChoosesItsAddressNeedsNone() {
        try (Program listener =
                check("-p efa --set efa.device=efa_write --listen", Map.of()).start()) {
            String address = listener.nextLine().replace("listening on ", "");
            assertThat(check("-p efa --set efa.device=efa_write --connect " + address, Map.of())
                            .run(Duration.ofMinutes(5)))
                    .containsPattern("RMA +ok")
                    .containsPattern("result +passed");
            listener.finish(0);
        }
    }

    /** Under qemu-user, which says nothing of Arm's ordering of memory. */
    @Tag("full")
    @Test
    void mlx5PassesOnAarch64() {
        assertThat(assertPassesAgainst(onArm())).contains("aarch64");
    }

    @Tag("full")
    @Test
    void theAarch64FragmentsAttachAndLoad() {
        String info = Command.of(System.getProperty("container.command"), "info")
                .with(onArm())
                .in(folder)
                .run(Duration.ofMinutes(4));
        assertThat(info)
                .contains(
                        "ConnectX rings",
                        "backend     libibverbs",
                        "backend     efadv",
                        "software uGNI",
                        "cannot load libfabric.so.1");
    }

    private Map<String, String> onArm() {
        Arm arm = Arm.prepare(folder);
        String options = "-XX:TieredStopAtLevel=1 " + DeviceModel.optionsFor(arm.model());
        return Map.of("JAVA_HOME", arm.home().toString(), "JAVA_OPTS", options);
    }

    private static List<String> withAddress(String address) {
        return Command.unshared(
                "--net", "PATH=$PATH:/usr/sbin; ip link set lo up; ip address add " + address + " dev lo");
    }

    private String assertPassesAgainst(Map<String, String> listeners) {
        try (Program listener = check("-p mlx5 --listen verbs://203.0.113.1:0", listeners)
                .under(withAddress("203.0.113.1"))
                .start()) {
            String report = assertPasses(
                    check("-p mlx5 --connect " + listener.nextLine().replace("listening on ", ""), Map.of())
                            .under("nsenter", "--preserve-credentials", "--user", "--net", "--target", listener.pid()));
            assertThat(listener.finish(0)).last().asString().endsWith("passed");
            return report;
        }
    }

    @Tag("full")
    @ParameterizedTest
    @ValueSource(
            strings = {
                "-p verbs",
                "-p verbs --set verbs.device=basic0",
                "-p efa --set efa.device=efa_plain",
                "-p efa --set efa.device=efa_first",
                "-p efa --set efa.device=efa_read",
                "-p efa --set efa.device=efa_write",
                "-p efa --set efa.device=efa_newest",
                "-p gni"
            })
    void itPassesOnTheOtherModels(String arguments) {
        assertPasses(check(arguments, Map.of()));
    }

    @Tag("full")
    @ParameterizedTest
    @CsvSource({"verbs, infiniband0, 198.51.100.17", "mlx5, infiniband0, 198.51.100.17", "verbs, iwarp0, 198.51.100.1"})
    void itPassesOnTheCardsThatTakeAnInterfacesAddress(String provider, String device, String address) {
        Command check =
                check("-p " + provider, Map.of("WEFT_MODEL_CARD", device)).under(withAddress(address));
        assertThat(assertPasses(check)).containsPattern("device +" + device);
    }

    @Test
    void theBridgeServesAProviderThatNeedsAllMemoryRegisteredAndBound() {
        try (Program checking = check(
                        "-p libfabric:tcp;ofi_rxm --set libfabric.library=" + MODEL.resolve("libstrict.so"),
                        // Or tcp ends the connection at a truncation, since registered receives have no sink.
                        Map.of("FI_OFI_RXM_ENABLE_DYN_RBUF", "0"))
                .start()) {
            assertThat(checking.exitsWith(0).out()).containsPattern("RMA +ok").containsPattern("result +passed");
        }
    }

    /** Between efa's endpoints on one host, shm would carry the bytes unless the check saw to it. */
    @ParameterizedTest
    @ValueSource(strings = {"mlx5", "efa"})
    void itFailsOnACardThatChangesOneByte(String provider) {
        try (Program checking =
                check("-p " + provider, Map.of("WEFT_MODEL_CORRUPTS", "30")).start()) {
            assertThat(checking.exitsWith(1).out())
                    .containsPattern("messages +FAILED: .*byte [0-9,]+ of a message of .* is wrong")
                    .doesNotContain("passed");
        }
    }
}
