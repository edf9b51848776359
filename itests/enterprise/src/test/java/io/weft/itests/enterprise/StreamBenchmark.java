package io.weft.itests.enterprise;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Times a remote {@code InputStream} of 1 GB between two Karafs, with the server's tcp provider updated halfway, in
 * rounds that alternate with the same stream on a kernel socket. It is run by name.
 */
class StreamBenchmark {
    private static final long LENGTH = 1_000_000_000;
    private static final int WARM_ROUNDS = 3;
    private static final int ROUNDS = 9;

    @Test
    void besideAKernelSocket(@TempDir Path folder) throws Exception {
        try (var cluster = new Cluster(folder)) {
            Karaf server = cluster.start("a", "7000-7001", "-XX:TieredStopAtLevel=4");
            Karaf client = cluster.start("b", "7000", "-XX:TieredStopAtLevel=4");
            for (Karaf node : List.of(server, client)) {
                node.installKar();
                node.provision("feature:install weft-remote weft-zookeeper");
                node.install(Bundles.ofPackage("io.weft.itests.shop", folder));
            }
            client.console.askUntil("shop:status", "colours \\{a=");
            List<Double> ratios = new ArrayList<>();
            for (int round = 0; round < WARM_ROUNDS + ROUNDS; round++) {
                server.console.ask("shop:serve 10.77.0.2 7001 " + LENGTH);
                double socket = rate(client, "shop:dial 10.77.0.2 7001");
                double calm = rate(client, "shop:open a " + LENGTH);
                server.console.ask("shop:updateHalfway " + Bundles.release("tcp", "7.0." + round, folder));
                double swapped = rate(client, "shop:open a " + LENGTH);
                assertThat(client.console.ask("shop:status")).contains("faults []");
                assertThat(server.console.ask("weft:peers")).contains("tcp 7.0." + round);
                System.out.printf(
                        Locale.ROOT,
                        "MB/s: socket %.0f  weft %.0f  weft through a swap %.0f, %s%n",
                        socket,
                        calm,
                        swapped,
                        client.console.output().replaceFirst("(?s).*(longest wait \\d+ ms).*", "$1"));
                ratios.add(swapped / socket);
            }
            double[] sorted = ratios.stream()
                    .skip(WARM_ROUNDS)
                    .mapToDouble(ratio -> ratio)
                    .sorted()
                    .toArray();
            System.out.printf(
                    Locale.ROOT,
                    "through a swap, of the socket's rate: %.2f (%.2f to %.2f)%n",
                    sorted[ROUNDS / 2],
                    sorted[0],
                    sorted[ROUNDS - 1]);
        }
    }

    private static double rate(Karaf client, String open) throws Exception {
        client.console.ask(open);
        var time = Pattern.compile("checked " + LENGTH + " bytes in (\\d+) us")
                .matcher(client.console.ask("shop:read " + 2 * LENGTH));
        assertThat(time.find()).as(client.console.output()).isTrue();
        return LENGTH / Double.parseDouble(time.group(1));
    }
}
