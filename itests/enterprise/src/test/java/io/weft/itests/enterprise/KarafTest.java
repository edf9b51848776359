package io.weft.itests.enterprise;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KarafTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"felix", "equinox"})
    void installsTheKarAndUpdatesAProviderUnderTraffic(String framework) throws Exception {
        try (var karaf = new Karaf(folder, framework, Program.JDK, List.of())) {
            updateUnderTraffic(karaf);
        }
    }

    @Test
    void takesConfigurationAndEveryFeatureUnderTraffic() throws Exception {
        // Micrometer imports this package.
        try (var karaf = new Karaf(folder, "felix", Program.JDK, List.of(), "com.sun.management")) {
            startTraffic(karaf);
            configureUnderTraffic(karaf);
            installEveryFeature(karaf);
        }
    }

    private static void startTraffic(Karaf karaf) throws Exception {
        karaf.installKar();
        karaf.console.ask("bundle:install -s " + Bundles.example().toUri());
        awaitTraffic(karaf.console);
    }

    private static void updateUnderTraffic(Karaf karaf) throws Exception {
        Program console = karaf.console;
        startTraffic(karaf);
        for (int i = 1; i <= 3; i++) {
            karaf.update("shm", "7.0." + i);
            awaitTraffic(console);
        }
        assertThat(console.ask("weft:swap " + Bundles.release("shm", "8.0.0", karaf.home)))
                .contains("7.0.3 -> 8.0.0");
        awaitTraffic(console);
        assertThat(console.ask("weft:stats")).containsPattern("link +swaps +[1-9]");
        assertThat(console.ask("weft:top -n 1")).contains("MSGS OUT/s", "weft://127.0.0.1:");
    }

    private static void configureUnderTraffic(Karaf karaf) throws Exception {
        Program console = karaf.console;
        karaf.configure("io.weft.cfg", "link.rails = tcp", "link.tls.password = hunter2");
        console.askUntil("weft:peers", "tcp \\d");
        karaf.configure("io.weft.cfg", "link.rails = shm", "link.replay.sise = 64 KiB");
        console.await(karaf::log, log -> log.contains("there is no setting link.replay.sise"));
        assertThat(console.ask("weft:settings --changed")).contains("link.rails = tcp", "link.tls.password = (hidden)");
        assertThat(console.ask("config:meta io.weft")).containsPattern("shm.ring.size .*String");
        assertThat(console.ask("service:list -a") + karaf.log()).doesNotContain("hunter2");
        awaitTraffic(console);
    }

    private static void installEveryFeature(Karaf karaf) throws Exception {
        Program console = karaf.console;
        List<String> features = Pattern.compile("(?m)^weft-\\w+")
                .matcher(console.ask("feature:list --no-format"))
                .results()
                .map(match -> match.group())
                .toList();
        assertThat(features)
                .contains("weft-libfabric", "weft-udp", "weft-jmx", "weft-micrometer", "weft-health", "weft-remote");
        assertThat(console.ask("feature:install " + String.join(" ", features))).doesNotContain("Error");
        String bundles = console.ask("bundle:list -s --no-format");
        boolean isArm = System.getProperty("os.arch").equals("aarch64");
        assertThat(bundles)
                .containsPattern("Resolved.*libfabric.linux-" + (isArm ? "aarch64" : "x86-64"))
                .doesNotContain("Installed", isArm ? "x86-64" : "aarch64");
        console.askUntil("service:list org.apache.felix.hc.api.HealthCheck", "hc.name = Weft");
        assertThat(karaf.log()).doesNotContain("activate method has thrown", "Error during instantiation");
        awaitTraffic(console);
    }

    /** Waits for another thousand numbers, with none lost, repeated or out of order so far. */
    static void awaitTraffic(Program console) throws Exception {
        long start = received(console);
        console.await(() -> received(console), count -> count > start + 1000);
    }

    private static long received(Program console) throws Exception {
        var counts =
                Pattern.compile("received (\\d+) faults (\\d+)").matcher(console.askUntil("example:count", "received"));
        assertThat(counts.find()).isTrue();
        assertThat(counts.group(2)).as("faults").isEqualTo("0");
        return Long.parseLong(counts.group(1));
    }
}
