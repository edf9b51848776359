package io.weft.itests.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Domain;
import io.weft.api.EndpointType;
import io.weft.api.FabricRegistry;
import io.weft.api.Hints;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamListener;
import io.weft.api.stream.StreamOptions;
import io.weft.itests.swap.Jars;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Deviation;
import io.weft.kit.Subject;
import io.weft.nativeaccess.Mapping;
import io.weft.testing.Await;
import io.weft.testing.Bytes;
import io.weft.testing.Command;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Felix on an aarch64 JVM under qemu-user, which says nothing of Arm's ordering of memory. */
class ArmTest {
    private static final String UNUSED = "tools|picocli|messenger|nio|link|libfabric|shm|udp";

    @TempDir
    static Path folder;

    private static Arm arm;

    @BeforeAll
    static void prepare() {
        arm = Arm.prepare(folder);
    }

    @Test
    void mlx5PassesTheKitsChecksOfBothWays() {
        runKit("mlx5", "BothWays");
    }

    @Tag("full")
    @Test
    void eachProviderOfADevicePassesSeveralChapters() {
        runKit("mlx5,verbs,efa,gni", "BothWays|Truncation|Cancelling");
    }

    @Tag("full")
    @ParameterizedTest
    @ValueSource(strings = {"16384", "65536"})
    void rstreamMirrorsOnLargePages(String pageSize) {
        run(Mirroring.class, Map.of("QEMU_PAGESIZE", pageSize));
    }

    @Tag("full")
    @Test
    void gniPassesOnLargePages() {
        run(Kit.class, Map.of("QEMU_PAGESIZE", "65536"), "-Dproviders=gni", "-Dkit.only=BothWays|Truncation");
    }

    private static void runKit(String providers, String checks) {
        run(Kit.class, Map.of(), "-Dproviders=" + providers, "-Dkit.only=" + checks);
    }

    private static void run(Class<?> tests, Map<String, String> environment, String... options) {
        String output = Command.of(
                        arm.home().resolve("bin/java"),
                        List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
                        // Felix first, since the class path has an older OSGi API too.
                        List.of("-cp", Jars.named("org.apache.felix.framework").path() + ":" + Command.CLASS_PATH),
                        "-Dcontainer.command=" + System.getProperty("container.command"),
                        "-Dstorage=" + folder.resolve("felix" + System.nanoTime()),
                        "-Dweft.ibverbs.library=" + arm.model(),
                        "-Dweft.rdmacm.library=" + arm.model(),
                        options,
                        Suite.class.getName(),
                        tests.getName())
                .with(environment)
                .run(Duration.ofMinutes(5));
        System.out.println(output);
        assertThat(output).contains(" passed, 0 failed");
    }

    private static FabricRegistry start(String unwanted) throws Exception {
        assertThat(System.getProperty("os.arch")).isEqualTo("aarch64");
        return InFelix.startAllBut(UNUSED + "|" + unwanted, Path.of(System.getProperty("storage")));
    }

    /** Both sides are in this process. */
    @ParameterizedClass
    @MethodSource("providers")
    static class Kit extends ConformanceKit {
        private static FabricRegistry registry;

        @Parameter
        String provider;

        static List<String> providers() throws Exception {
            registry = start("rstream|tcp");
            return List.of(System.getProperty("providers").split(","));
        }

        @Override
        protected Subject subject() {
            Hints plain = Hints.any().withProvider(provider).withType(EndpointType.RELIABLE_DATAGRAM);
            return provider.equals("efa")
                    ? Subject.of(
                                    () -> registry,
                                    () -> plain.withDevice("efa_read").withSetting("efa.shm", "false"))
                            .deviating(Deviation.LOST_FAREWELL)
                    : Subject.of(() -> registry, () -> plain);
        }
    }

    static class Mirroring {
        @Test
        void bytesGoRoundAMirroredRing() throws Exception {
            assertThat(Mapping.pageSize()).hasToString(System.getenv("QEMU_PAGESIZE"));
            StreamOptions options = StreamOptions.defaults().withReceiveBufferSize(64 << 10);
            try (Domain domain =
                            start("verbs|mlx5|efa|gni").openDomain(Hints.any().withProvider("rstream:tcp"));
                    StreamListener listener = domain.listenForStreams(options, 1);
                    StreamEndpoint writer = domain.connectStream(listener.address(), new byte[0], options);
                    StreamEndpoint reader = Await.until("a caller", listener::accept, Objects::nonNull)) {
                assertThat(writer.awaitConnected(Await.PATIENCE)).isTrue();
                assertThat(reader.status().counters()).containsEntry("rstream.mirrored", 1L);
                ByteBuffer sent = ByteBuffer.wrap(Bytes.pattern(300_000));
                ByteBuffer received = ByteBuffer.allocate(sent.capacity());
                Await.until("every byte", () -> {
                    // Of a length that does not divide the ring's, so that some cross its end.
                    int offered = Math.min(sent.remaining(), 25_000);
                    sent.position(sent.position() + writer.write(sent, sent.position(), offered));
                    int read = reader.read(received, received.position(), received.remaining());
                    return !received.position(received.position() + read).hasRemaining();
                });
                Bytes.assertSameBytes(received.clear(), sent.clear());
            }
        }
    }
}
