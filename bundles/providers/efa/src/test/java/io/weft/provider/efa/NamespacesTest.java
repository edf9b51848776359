package io.weft.provider.efa;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.Weft;
import io.weft.kit.ConformanceKit;
import io.weft.kit.Deviation;
import io.weft.kit.Subject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The conformance kit between two network namespaces, over a cable whose short queues drop packets. */
class NamespacesTest {
    @Test
    @Timeout(900)
    void theKitPassesAcrossALossyCable(@TempDir Path folder) throws Exception {
        Path log = folder.resolve("log");
        Process process = new ProcessBuilder(
                        "unshare",
                        "--map-root-user",
                        "--net",
                        "src/test/sh/across-lossy-cable",
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:-UsePerfData",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Inside.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            int status = process.waitFor();
            String output = Files.readString(log);
            System.out.println(output);
            assertThat(status).as(output).isZero();
            assertThat(output).containsPattern("\\d{3} checks passed").containsPattern("dropped [1-9]");
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }

    /** What runs in the first namespace. */
    static final class Inside extends ConformanceKit {
        public static void main(String[] arguments) {
            int status = 1;
            try (Stream<DynamicNode> checks = new Inside().conforms()) {
                int passed = 0;
                for (DynamicNode type : checks.toList()) {
                    for (DynamicNode check :
                            ((DynamicContainer) type).getChildren().toList()) {
                        ((DynamicTest) check).getExecutable().execute();
                        passed++;
                    }
                }
                System.out.println(passed + " checks passed");
                status = 0;
            } catch (Throwable failure) {
                failure.printStackTrace(System.out);
            }
            System.exit(status);
        }

        @Override
        protected Subject subject() {
            return Subject.of(
                            Weft::registry,
                            () -> Station.ON_UDP.withLocal(new Address("efa", System.getenv("NEAR_HOST"), 0)))
                    .betweenProcesses()
                    .deviating(Deviation.UNPROVEN_DEATH)
                    .withEnvironment("NEAR_HOST", System.getenv("FAR_HOST"))
                    .withLauncher("nsenter", "--net=" + System.getenv("FAR_NAMESPACE"));
        }
    }
}
