package io.weft.itests.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.testing.Command;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Why {@code weft info} says that a device is of no use. */
class InfoTest {
    private static final String ON_THE_MODEL = DeviceModel.optionsFor(DeviceModel.PATH);

    @TempDir
    Path folder;

    private Command info(String javaOptions, String... arguments) {
        return Command.of(System.getProperty("container.command"), "info", arguments)
                .with(Map.of("JAVA_OPTS", javaOptions))
                .in(folder);
    }

    @Test
    void aLockedMemoryLimitTooLowForOnePeerIsNamedWithItsCure() {
        String reason =
                "model0 cannot register even 1 MiB: .*locked-memory limit is 65536 bytes: raise it with ulimit -l";
        Command limited = info(ON_THE_MODEL).under("prlimit", "--memlock=65536");
        assertThat(limited.with(Map.of("WEFT_MODEL_OBEYS_MEMLOCK", "true")).run())
                .containsPattern("verbs \\S+ \\(unusable\\)\n +reason +" + reason)
                .containsPattern("mlx5 \\S+ \\(unusable\\)\n +reason +" + reason);
    }

    /** A library would crash on a device whose private parts are not those of its own libibverbs. */
    @ParameterizedTest
    @ValueSource(strings = {"efa", "mlx5", "rdmacm"})
    void aLibraryOfAnotherLibibverbsIsGivenNoDevice(String key) {
        Path foreign = Path.of(DeviceModel.PATH).resolveSibling("libforeign.so");
        String options = ON_THE_MODEL + " -Dweft.efa.backend=efadv -Dweft." + key + ".library=" + foreign;
        assertThat(info(options, "--json").run()).contains("libforeign.so is linked to another libibverbs");
    }

    @Test
    void theKernelServesUdpWithoutTheRightToRawPackets() {
        Command deprived = info(ON_THE_MODEL, "-p", "mlx5:udp")
                .under("unshare", "--map-root-user", "setpriv", "--bounding-set=-net_raw");
        assertThat(deprived.run()).contains("kernel sockets: raw packets need CAP_NET_RAW");
    }

    @Test
    void theKernelServesUdpWithoutTheLibrary() {
        Command lacking = info("-Dweft.ibverbs.library=libmissing.so", "-p", "mlx5:udp");
        assertThat(lacking.run()).containsPattern("kernel sockets: .*libmissing.so");
    }
}
