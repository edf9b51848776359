package io.weft.itests.enterprise;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Three Karafs with heaps of 128 MB, each on a host of its own with one port open, which find each other through ZooKeeper. */
class ClusterTest {

    private static final String SHOP = "io.weft.itests.shop";
    private static final String FEATURES = "feature:install weft-remote weft-zookeeper weft-events";

    @TempDir
    Path folder;

    private final Map<String, Karaf> nodes = new TreeMap<>();
    private Cluster cluster;

    @AfterEach
    void end() {
        Optional.ofNullable(cluster).ifPresent(Cluster::close);
    }

    /** One run, since starting Karafs is most of its time. */
    @Test
    void noCallFailsAndNoTickIsLostThroughUpgradesAndChanges() throws Exception {
        cluster = new Cluster(folder);
        for (String name : List.of("a", "b", "c")) {
            nodes.put(name, cluster.start(name, "7000", ""));
        }
        Karaf a = nodes.get("a");
        Karaf b = nodes.get("b");
        Karaf c = nodes.get("c");
        Path shop = Bundles.ofPackage(SHOP, folder);
        for (Karaf node : nodes.values()) {
            node.installKar();
        }

        // On a, the exports are there before Aries is. On b, they come later, and a DTO has one more field.
        a.install(shop);
        a.provision(FEATURES);
        b.provision(FEATURES);
        b.install(Bundles.ofPackage(SHOP, folder, newerQuote()));
        b.console.askUntil("shop:status", "colours \\{a=red}");
        a.console.askUntil("shop:status", "colours \\{b=red}");
        for (Karaf node : List.of(a, b)) {
            node.console.await(
                    node::log,
                    log -> log.contains(
                            "Executor.execute cannot be called remotely: java.lang.Runnable cannot travel"));
        }

        a.console.ask("shop:paint blue");
        b.console.askUntil("shop:status", "colours \\{a=blue}");
        exportsFollowTheirProperties(a, b);
        c.provision(FEATURES);
        c.install(shop);
        c.console.askUntil("shop:status", "colours \\{a=blue, b=red}");
        for (Karaf node : nodes.values()) {
            node.install(Bundles.example());
        }

        eventsCross(a);
        aRouteAnswers(b, c);
        upgradeTcp(a, b, c);
        downloadThroughASwap(b, a);
        assertThat(b.console.ask("weft:services"))
                .containsPattern("export +io.weft.itests.shop.Prices +weft://10.77.0.3:7000/\\w+ +[1-9]\\d+ +0 ")
                .containsPattern("import +io.weft.itests.shop.Prices +weft://10.77.0.2:7000/\\w+ +[1-9]\\d+ +0 ");
        awaitTraffic();

        nodes.remove("c").console.kill();
        a.console.askUntil("example:calls", "greeters \\[b]");
        b.console.askUntil("example:calls", "greeters \\[a]");
        assertThat(a.console.ask("example:calls")).containsPattern("failures \\{(c=\\d+)?}");
        comesBackOnceItsConfigurationIsCorrected(a, b);
    }

    private Path newerQuote() throws Exception {
        String source = Files.readString(Path.of("src/test/java", SHOP.replace('.', '/'), "Quote.java"));
        return Files.writeString(
                folder.resolve("Quote.java"),
                source.replace("public long", "public String added = \"new\"; public long"));
    }

    private static void exportsFollowTheirProperties(Karaf server, Karaf client) throws Exception {
        for (String which : List.of("refused", "accepted")) {
            for (String colour : List.of("green", "pink", "none", "grey", "none")) {
                server.console.ask("shop:amend " + which + " " + colour);
                client.console.askUntil("shop:amended", "colours \\[" + colour.replace("none", "") + "]");
            }
        }
        assertThat(server.console.ask("weft:services")).doesNotContainPattern("export +java.lang.Runnable");
        assertThat(server.log()).doesNotContain("Exception during");
    }

    private void eventsCross(Karaf poster) throws Exception {
        for (Karaf node : nodes.values()) {
            node.console.await(
                    () -> poster.console.ask("shop:post shop/PROBE 1") + node.console.ask("shop:heard shop/PROBE"),
                    said -> said.contains("heard [0"));
        }
        poster.console.ask("shop:post shop/SOLD 100");
        for (Karaf node : nodes.values()) {
            node.console.askUntil("shop:heard shop/SOLD", "99]");
        }
        // A copy that went round would have come by the time that more calls have.
        awaitTraffic();
        for (Karaf node : nodes.values()) {
            assertThat(node.console.ask("shop:heard shop/SOLD"))
                    .contains("heard " + IntStream.range(0, 100).boxed().toList());
        }
    }

    private void aRouteAnswers(Karaf client, Karaf server) throws Exception {
        Path routes = Bundles.ofPackage("io.weft.itests.routes", folder);
        List<Path> camel = Bundles.camel(folder);
        for (Karaf node : List.of(client, server)) {
            for (Path bundle : camel) {
                node.install(bundle);
            }
            node.provision("feature:install weft-camel");
            node.install(routes);
            node.console.askUntil("service:list io.weft.itests.routes.Routes", "osgi.command.scope");
        }
        client.console.askUntil("routes:ask weft://10.77.0.4:7000/prices", "3 teas from c");
    }

    private void upgradeTcp(Karaf byKar, Karaf byUpdate, Karaf bySwap) throws Exception {
        byKar.provision(
                "kar:install " + Bundles.laterKar("7.0.0", folder, "tcp").toUri());
        byUpdate.update("tcp", "7.0.0");
        bySwap.console.ask("weft:swap " + Bundles.release("tcp", "7.0.0", folder));
        for (Karaf node : nodes.values()) {
            node.provision("feature:install weft-jmx");
            assertThat(node.console.ask("weft:info -p tcp"))
                    .contains("tcp 7.0.0")
                    .doesNotContain("tcp 1.");
        }
    }

    private void downloadThroughASwap(Karaf client, Karaf server) throws Exception {
        client.console.ask("shop:open a 1000000000");
        assertThat(client.console.ask("shop:read 104857600")).contains("checked 104857600 bytes");
        int start = client.console.output().length();
        client.console.tell("shop:read 2000000000");
        server.update("tcp", "7.0.1");
        client.console.ask("");
        assertThat(client.console.output().substring(start)).contains("checked 1000000000 bytes");
    }

    private void comesBackOnceItsConfigurationIsCorrected(Karaf node, Karaf other) throws Exception {
        Path file = node.home.resolve("etc/io.weft.remote.cfg");
        String good = Files.readString(file);
        node.configure("io.weft.remote.cfg", "link.tls.keystore = keys.p12");
        node.console.askUntil("example:calls", "greeters \\[]");
        other.console.askUntil("example:calls", "greeters \\[]");
        Files.writeString(file, good);
        for (var pair : Map.of(node, "b", other, "a").entrySet()) {
            Console console = pair.getKey().console;
            Callable<Long> answers = () -> counts(console.ask("example:calls")).get("answers " + pair.getValue());
            long before = answers.call();
            console.await(answers, now -> now > before);
        }
    }

    /** Waits until every node has had more right answers and ticks from every other, and no fault so far. */
    private void awaitTraffic() throws Exception {
        for (Karaf node : nodes.values()) {
            Callable<String> status = () -> node.console.ask("echo (example:calls) (shop:status)");
            // Answers, quotes and ticks, from two others.
            Map<String, Long> before =
                    counts(node.console.await(status, said -> counts(said).size() >= 6));
            String last = node.console.await(
                    status,
                    said -> counts(said).entrySet().stream()
                            .allMatch(now -> now.getValue() > before.getOrDefault(now.getKey(), 0L) + 5));
            assertThat(last).contains("failures {}", "faults []");
        }
    }

    /** Such as {@code ticks a}, of {@code ticks {a=1, b=2}}. */
    private static Map<String, Long> counts(String said) {
        Map<String, Long> counts = new TreeMap<>();
        Pattern.compile("(answers|quotes|ticks) \\{([^}]*)}")
                .matcher(said)
                .results()
                .forEach(counter -> Pattern.compile("(\\w)=(\\d+)")
                        .matcher(counter.group(2))
                        .results()
                        .forEach(from ->
                                counts.put(counter.group(1) + " " + from.group(1), Long.parseLong(from.group(2)))));
        return counts;
    }
}
