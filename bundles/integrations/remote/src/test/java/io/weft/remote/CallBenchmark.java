package io.weft.remote;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.NetworkInterface;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.aries.rsa.provider.tcp.TCPProvider;
import org.apache.aries.rsa.spi.DistributionProvider;
import org.junit.jupiter.api.Test;
import org.osgi.service.remoteserviceadmin.EndpointDescription;

/** A remote call between two processes, in rounds that alternate with Aries's tcp provider. It is run by name. */
class CallBenchmark {
    private static final int WARM_ROUNDS = 4;
    private static final int ROUNDS = 5;
    private static final Duration ROUND = Duration.ofMillis(1500);

    public interface Echo {
        String echo(String text);
    }

    public static final class Service implements Echo {
        @Override
        public String echo(String text) {
            return text;
        }
    }

    /** The server. It prints each endpoint's properties on a line, and ends with its input. */
    public static void main(String[] arguments) throws IOException {
        for (DistributionProvider provider : List.of(Pair.open(), new TCPProvider())) {
            var properties = Pair.export(provider, Echo.class, new Service(), Map.of("aries.rsa.hostname", "127.0.0.1"))
                    .description()
                    .getProperties();
            System.out.println(Stream.of("endpoint.id", "weft.address", "weft.service")
                    .map(key -> String.valueOf(properties.get(key)))
                    .collect(Collectors.joining(" ")));
        }
        System.in.readAllBytes();
        System.exit(0);
    }

    @Test
    void besideAriesTcp() throws Exception {
        assertThat(NetworkInterface.networkInterfaces().map(NetworkInterface::getName))
                .as("Aries's server binds every address, so run this in a network namespace with only loopback")
                .containsExactly("lo");
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process server = new ProcessBuilder(
                        java,
                        "-cp",
                        System.getProperty("java.class.path"),
                        getClass().getName())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (var lines = server.inputReader();
                var client = Pair.open()) {
            List<Echo> echoes = List.of(proxy(client, lines.readLine()), proxy(new TCPProvider(), lines.readLine()));
            double[] ratios = new double[ROUNDS];
            for (int round = -WARM_ROUNDS; round < ROUNDS; round++) {
                double weft = medianMicros(echoes.get(0));
                double aries = medianMicros(echoes.get(1));
                if (round >= 0) {
                    ratios[round] = aries / weft;
                    System.out.printf(Locale.ROOT, "weft %.1f us, aries.tcp %.1f us%n", weft, aries);
                }
            }
            Arrays.sort(ratios);
            System.out.printf(Locale.ROOT, "median ratio %.2f%n", ratios[ROUNDS / 2]);
        } finally {
            server.getOutputStream().close();
        }
    }

    private static Echo proxy(DistributionProvider provider, String line) {
        String[] words = line.split(" ", -1);
        return Pair.proxy(
                provider,
                Echo.class,
                new EndpointDescription(Map.of(
                        "objectClass", new String[] {Echo.class.getName()},
                        "service.imported.configs", provider.getSupportedTypes(),
                        "endpoint.id", words[0],
                        "weft.address", words[1],
                        "weft.service", words[2])));
    }

    private static double medianMicros(Echo echo) {
        List<Long> nanos = new ArrayList<>();
        long end = System.nanoTime() + ROUND.toNanos();
        for (long start; (start = System.nanoTime()) - end < 0; ) {
            String answer = echo.echo("sixteen letters.");
            nanos.add(System.nanoTime() - start);
            assertThat(answer.length()).isEqualTo(16);
        }
        Collections.sort(nanos);
        return nanos.get(nanos.size() / 2) / 1e3;
    }
}
