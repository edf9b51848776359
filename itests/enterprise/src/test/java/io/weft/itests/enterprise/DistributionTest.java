package io.weft.itests.enterprise;

import static org.assertj.core.api.Assertions.assertThat;

import aQute.bnd.osgi.Domain;
import aQute.bnd.osgi.Jar;
import aQute.bnd.osgi.repository.XMLResourceParser;
import aQute.bnd.osgi.resource.ResourceUtils;
import aQute.bnd.version.Version;
import aQute.bnd.version.VersionRange;
import io.weft.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the distribution packs, used outside the checkout. */
class DistributionTest {
    private static final String MODULE = "features/distribution";
    private static final Path TARGET = Console.ROOT.resolve(MODULE).resolve("target");

    @TempDir
    Path folder;

    private Path unpack() throws Exception {
        Console.run(folder, "tar", "xzf", Console.built(MODULE, "weft-[0-9.]+\\.tar\\.gz"), "--strip-components=1");
        return folder.resolve("bin/weft");
    }

    private Path smallFile() throws IOException {
        return Files.write(folder.resolve("file"), new byte[20_000_000]);
    }

    @Test
    void theArchiveRunsTheDemo() throws Exception {
        assertThat(Console.run(folder, unpack(), "demo", smallFile())).contains("3 swaps, 0 lost");
    }

    @Test
    void theJarAloneRunsTheDemo() throws Exception {
        Path jar = Files.copy(Console.built(MODULE, "weft-[0-9.]+\\.jar"), folder.resolve("weft.jar"));
        assertThat(Console.run(folder, Command.JAVA, "-Duser.home=" + folder, "-jar", jar, "demo", smallFile()))
                .contains("3 swaps, 0 lost");
    }

    @Test
    void plainFelixRunsTheExampleThroughUpdatesAndAConfigurationFile() throws Exception {
        runTheExampleInTheShell(Command.JDK);
    }

    @Tag("full")
    @Test
    void plainFelixDoesTheSameOnTheOtherJdk() throws Exception {
        runTheExampleInTheShell(Jdks.other());
    }

    private void runTheExampleInTheShell(Path jdk) throws Exception {
        Path deploy = Files.createDirectory(folder.resolve("deploy"));
        Files.copy(Bundles.example(), deploy.resolve("example.jar"));
        try (var shell = new Console(folder, jdk, List.of(unpack(), "shell"))) {
            Example.survivesUpdates(shell, "felix:update", folder);
            Example.assertLogged(shell.output());
            Path file = Files.writeString(
                    deploy.resolve("io.weft.cfg"),
                    "\ufeff# Saved on Windows\r\nLink.Rails =\u00a0TCP \r\ngni.library = /büro/libugni.so\r\n");
            shell.askUntil("weft:peers", "no +tcp \\d");
            assertThat(shell.ask("weft:settings --changed")).contains("/büro/");
            Example.awaitTraffic(shell);
            Files.delete(file);
            shell.askUntil("weft:peers", "no +shm \\d");
            Example.awaitTraffic(shell);
        }
    }

    @Test
    void aMavenProjectImportsTheBomAndSendsAMessage() throws Exception {
        Console.run(folder, "cp", "-r", Path.of("src/test/consumer").toAbsolutePath() + "/.", ".");
        maven("compiler:compile", "dependency:copy-dependencies");
        assertThat(Console.run(
                        folder,
                        Command.JAVA,
                        "-Duser.home=" + folder,
                        "-cp",
                        "target/classes:target/dependency/*",
                        "Hello"))
                .contains("hello, world");
    }

    @Test
    void oneJarOfAllWithUnmergedServiceFilesWorksAndSaysWhatIsWrong() throws Exception {
        Path all = Files.createDirectory(folder.resolve("all"));
        try (Stream<Path> jars = Files.list(Console.ROOT.resolve("features/container/target/home/bundles"))) {
            for (Path file : jars.sorted().toList()) {
                try (var jar = new Jar(file.toFile())) {
                    jar.expand(all.toFile());
                }
            }
        }
        assertThat(all.resolve("META-INF/services/io.weft.spi.Provider"))
                .content()
                .hasLineCount(1);
        Console.run(folder, Command.JDK.resolve("bin/jar"), "-cM0f", "all.jar", "-C", all, ".");
        Path hello = Path.of("src/test/consumer/src/main/java/Hello.java").toAbsolutePath();

        assertThat(Console.run(folder, Command.JAVA, "-Duser.home=" + folder, "-cp", "all.jar", hello))
                .contains("hello, world", "META-INF/services/io.weft.spi.Provider lacks io.weft.link.LinkProvider")
                .doesNotContain("cannot start");
    }

    @Test
    void theProviderGuidesProjectNamesThisBuildsBom() {
        assertThat(Path.of("src/test/provider/pom.xml"))
                .content()
                .containsPattern("weft-bom</artifactId>\\s*<version>" + System.getProperty("itests.version") + "<");
    }

    /** The steps of the provider author's guide. */
    @Tag("full")
    @Test
    void aProviderBuiltOutsideTheCheckoutPassesTheKitAndRunsInTheShell() throws Exception {
        Path pom = Path.of("src/test/provider/pom.xml").toAbsolutePath();
        Console.run(folder, "cp", "-r", pom, Console.ROOT.resolve("itests/example-provider/src"), ".");

        assertThat(maven("package")).containsPattern("Tests run: [1-9]\\d+, Failures: 0");

        Path deploy = Files.createDirectory(folder.resolve("deploy"));
        Files.copy(folder.resolve("target/postbox-1.0.0.jar"), deploy.resolve("postbox.jar"));
        try (var shell = new Console(folder, Command.JDK, List.of(unpack(), "shell"))) {
            shell.askUntil("weft:info -p postbox", "postbox 1\\.0\\.0");
        }
    }

    /** Offline, with a local repository of its own: what is not Weft's comes from this build's. */
    private String maven(String... goals) throws Exception {
        Path settings = Files.writeString(folder.resolve("settings.xml"), """
                <settings><mirrors>
                  <mirror><id>build</id><mirrorOf>*,!weft</mirrorOf><url>%s</url></mirror>
                </mirrors></settings>
                """.formatted(
                        Path.of(System.getProperty("itests.maven.repository")).toUri()));
        List<String> command = List.of(
                "mvn",
                "--batch-mode",
                "--no-transfer-progress",
                "--offline",
                "--settings=" + settings,
                "-Daether.offline.protocols=file",
                "-Dweft.version=" + System.getProperty("itests.version"),
                "-Dmaven.repo.local=" + folder.resolve("m2"),
                "-Dweft.repository=" + TARGET.resolve("repository").toUri());
        String output = Console.run(folder, command, goals);
        assertThat(output).doesNotContain("integrity of download from " + TARGET.toUri());
        return output;
    }

    @Test
    void everyProviderIsInTheIndexTheBomAndBothKindsOfFeature() throws Exception {
        var resources = XMLResourceParser.getResources(
                TARGET.resolve("repository/index.xml").toUri());
        assertThat(resources)
                .map(one -> ResourceUtils.getContentCapability(one).url())
                // Bnd adds an entry with no file for each part of a multi-release jar.
                .filteredOn(url -> !url.getScheme().equals("urn"))
                .isNotEmpty()
                .allSatisfy(url -> assertThat(Path.of(url)).exists());
        try (Stream<Path> folders = Files.list(Console.ROOT.resolve("bundles/providers"))) {
            for (Path provider :
                    folders.filter(one -> Files.exists(one.resolve("pom.xml"))).toList()) {
                String name = provider.getFileName().toString();
                assertThat(resources).map(ResourceUtils::getIdentity).contains("io.weft.provider." + name);
                assertThat(published("weft-bom")).contains(">weft-provider-" + name + "<");
                assertThat(published("weft-features")).contains("name=\"weft-" + name + "\"");
                assertThat(inP2("//unit[@id='io.weft." + name
                                + ".feature.feature.group']//required/@name[contains(., 'provider')]"))
                        .startsWith("io.weft.provider." + name);
            }
        }
    }

    @Test
    void remoteServicesCannotBeWiredToAriesTwo() throws Exception {
        Path jar = Console.built("bundles/integrations/remote", "weft-remote-[0-9.]+\\.jar");
        var range = new VersionRange(Domain.domain(jar.toFile())
                .getImportPackage()
                .get("org.apache.aries.rsa.spi")
                .get("bundle-version"));
        assertThat(range.includes(new Version("1.16.1"))).isTrue();
        assertThat(range.includes(new Version("2.0.0"))).isFalse();
    }

    @Test
    void eclipsesInstallerFindsTheSiteNamedAndItsFeaturesInACategory() throws Exception {
        assertThat(inP2("/repository/@name")).isEqualTo("Weft");
        assertThat(inP2("count(//unit[.//property/@name='org.eclipse.equinox.p2.type.category']//required)"))
                .isEqualTo(inP2("count(//unit[.//property/@name='org.eclipse.equinox.p2.type.group'])"))
                .isNotEqualTo("0");
    }

    private static String published(String artifact) throws IOException {
        try (Stream<Path> files =
                Files.walk(TARGET.resolve("repository/io/weft").resolve(artifact))) {
            return Files.readString(files.filter(file -> file.toString().matches(".*\\.(pom|xml)"))
                    .findFirst()
                    .orElseThrow());
        }
    }

    private static String inP2(String path) throws Exception {
        var content = DocumentBuilderFactory.newDefaultInstance()
                .newDocumentBuilder()
                .parse(TARGET.resolve("p2/content.xml").toFile());
        return XPathFactory.newDefaultInstance().newXPath().evaluate(path, content);
    }
}
