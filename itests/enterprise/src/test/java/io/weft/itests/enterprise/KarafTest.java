package io.weft.itests.enterprise;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.testing.Command;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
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
        updateUnderTraffic(framework, Command.JDK);
    }

    @Tag("full")
    @ParameterizedTest
    @ValueSource(strings = {"felix", "equinox"})
    void doesTheSameOnTheOtherJdk(String framework) throws Exception {
        updateUnderTraffic(framework, Jdks.other());
    }

    @Test
    void takesConfigurationAndEveryFeatureUnderTraffic() throws Exception {
        // Micrometer imports this package.
        try (var karaf = new Karaf(folder, "felix", Jdks.find(17), List.of(), "com.sun.management")) {
            startTraffic(karaf);
            configureUnderTraffic(karaf);
            installEveryFeature(karaf);
        }
    }

    @Tag("full")
    @Test
    void takesConfigurationAndAFeatureFromFilesOnJdk25() throws Exception {
        try (var karaf = new Karaf(folder.resolve("karaf"), "felix", Jdks.find(25), List.of())) {
            startTraffic(karaf);
            karaf.configure("io.weft.cfg", "link.rails = efa");
            karaf.deploy(Files.writeString(folder.resolve("more.xml"), """
                    <features name="more" xmlns="http://karaf.apache.org/xmlns/features/v1.6.0">
                      <feature name="more" install="auto"><feature>weft-efa</feature></feature>
                    </features>
                    """));
            karaf.console.askUntil("weft:peers", "efa \\d");
            Example.awaitTraffic(karaf.console);
        }
    }

    private static void startTraffic(Karaf karaf) throws Exception {
        karaf.installKar();
        karaf.deploy(Bundles.example());
        Example.awaitTraffic(karaf.console);
    }

    private void updateUnderTraffic(String framework, Path jdk) throws Exception {
        try (var karaf = new Karaf(folder, framework, jdk, List.of())) {
            startTraffic(karaf);
            Example.survivesUpdates(karaf.console, karaf.updateCommand(), folder);
            Example.assertLogged(karaf.log());
            if (Jdks.versionOf(jdk) < 24 && framework.equals("felix")) {
                upgradesLast(karaf);
            }
        }
    }

    /** The last of the updates was to shm 8.0.0, by weft:swap. The new tcp is installed beside the old. */
    private void upgradesLast(Karaf karaf) throws Exception {
        karaf.install(Bundles.release("tcp", "7.0.0", folder));
        karaf.provision("feature:install weft-gni");
        assertProviders(karaf, "gni 1\\S+", "gni.linux\\S+ 1\\S+", "shm 8.0.0", "tcp 7.0.0");

        karaf.provision(
                "kar:install " + Bundles.laterKar("9.0.0", folder, "shm", "gni").toUri());
        karaf.console.askUntil("weft:peers", "shm 9.0.0");
        Example.awaitTraffic(karaf.console);
        karaf.provision("feature:install -u weft-gni");
        karaf.provision(
                "kar:uninstall " + Bundles.kar().getFileName().toString().replace(".kar", ""));
        Example.awaitTraffic(karaf.console);

        karaf.restart();
        assertThat(karaf.log()).doesNotContain("has no rail");
        karaf.console.askUntil("feature:list -i", "weft-gni");
        karaf.provision("feature:install weft-jmx");
        assertProviders(karaf, "gni 9.0.0", "gni.linux\\S+ 9.0.0", "shm 9.0.0", "tcp 7.0.0");
        Example.awaitTraffic(karaf.console);
    }

    /** These providers and fragments are installed, and no others. */
    private static void assertProviders(Karaf karaf, String... patterns) throws Exception {
        List<String> installed = Pattern.compile("(\\d\\S*)\\s+io\\.weft\\.(?:provider|fragment)\\.(\\S+)")
                .matcher(karaf.console.ask("bundle:list -s --no-format"))
                .results()
                .map(match -> match.group(2) + " " + match.group(1))
                .sorted()
                .toList();
        assertThat(String.join(", ", installed)).as(karaf.log()).matches(String.join(", ", patterns));
    }

    private static void configureUnderTraffic(Karaf karaf) throws Exception {
        Console console = karaf.console;
        karaf.configure("io.weft.cfg", "link.rails = tcp", "link.secret = hunter2, and long enough");
        console.askUntil("weft:peers", "tcp \\d");
        karaf.configure("io.weft.cfg", "link.rails = shm", "link.replay.sise = 64 KiB");
        Path file = karaf.home.resolve("etc/io.weft.cfg");
        FileTime saved = Files.getLastModifiedTime(file);
        console.await(karaf::log, log -> log.contains("there is no setting link.replay.sise"));
        assertThat(console.ask("weft:settings --changed")).contains("link.rails = tcp", "link.secret = (hidden)");
        assertThat(console.ask("config:meta io.weft")).containsPattern("shm.ring.size .*String");
        assertThat(console.ask("service:list -a") + karaf.log()).doesNotContain("hunter2");
        Example.awaitTraffic(console);
        assertThat(Files.getLastModifiedTime(file)).isEqualTo(saved);
    }

    private static void installEveryFeature(Karaf karaf) throws Exception {
        Console console = karaf.console;
        List<String> features = Pattern.compile("(?m)^weft-\\w+")
                .matcher(console.ask("feature:list --no-format"))
                .results()
                .map(match -> match.group())
                // ClusterTest has Camel for the one, and PaxWebTest has Pax Web for the other.
                .filter(name -> !name.matches("weft-(camel|jetty)"))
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
        Example.awaitTraffic(console);
    }
}
