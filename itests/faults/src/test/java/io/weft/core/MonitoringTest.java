package io.weft.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.search.Search;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.weft.api.Domain;
import io.weft.api.Hints;
import io.weft.api.Metric;
import io.weft.api.remote.RemoteServices;
import io.weft.api.remote.ServiceStatus;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamListener;
import io.weft.api.stream.StreamOptions;
import io.weft.health.WeftHealthCheck;
import io.weft.jmx.WeftJmx;
import io.weft.kit.LogsErrors;
import io.weft.micrometer.WeftMeters;
import io.weft.testing.Await;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.management.ObjectName;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.TabularData;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.apache.felix.hc.api.Result.Status;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MonitoringTest {
    @AutoClose
    private final Rig rig = new Rig("link", "shm", "tcp");

    private final SimpleMeterRegistry meters = new SimpleMeterRegistry();

    private void awaitAllSent(String meter) {
        Search search = meters.find(meter);
        Await.until(meter, () -> search.functionCounters().stream().anyMatch(counter -> counter.count() == rig.sent));
    }

    private void sendAcrossASwap() {
        rig.connectOn("shm");
        rig.sendAround(() -> rig.uninstall("shm"));
        rig.sendUntilOn("tcp");
    }

    @Test
    void totalsOutliveTheirPeersAndProvider() throws Exception {
        sendAcrossASwap();
        rig.disconnect();
        rig.uninstall("link");
        assertThat(rig.registry.peers()).isEmpty();
        Map<Metric, Long> totals = rig.registry.totals().get("link");
        assertThat(totals)
                .containsEntry(Metric.SENT_MESSAGES, rig.sent)
                .containsEntry(Metric.RECEIVED_BYTES, 8 * rig.sent)
                .containsEntry(Metric.UNEXPECTED_BYTES, 0L);
        assertThat(totals.get(Metric.SWAPS)).isPositive();
    }

    @Test
    void jmxShowsProvidersAndPeersInOpenTypes() throws Exception {
        var server = ManagementFactory.getPlatformMBeanServer();
        var name = new ObjectName("io.weft:type=Fabric");
        try (var jmx = new WeftJmx(rig.registry)) {
            sendAcrossASwap();
            assertThat(entry(entry(server.getAttribute(name, "Totals"), "link"), "sent.messages"))
                    .isEqualTo(rig.sent);
            var peers = (CompositeData[]) server.getAttribute(name, "Peers");
            assertThat(peers).allMatch(peer -> peer.get("rail").toString().startsWith("tcp "));
            assertThat(Stream.of(peers).map(peer -> entry(peer.get("counters"), "received.messages")))
                    .containsExactlyInAnyOrder(0L, rig.sent);
        }
        assertThat(server.isRegistered(name)).isFalse();
    }

    @Test
    void bothShowRemoteServices() throws Exception {
        RemoteServices remote =
                () -> List.of(new ServiceStatus(true, "weft://a:1/f", List.of("Prices"), 7, 2, 900, 500));
        try (var jmx = new WeftJmx(rig.registry);
                var binder = new WeftMeters(rig.registry)) {
            jmx.addServices(remote);
            binder.addServices(remote);
            binder.bindTo(meters);

            var shown = (CompositeData[]) ManagementFactory.getPlatformMBeanServer()
                    .getAttribute(new ObjectName("io.weft:type=Fabric"), "Services");
            assertThat(shown[0].getAll(new String[] {"exported", "calls", "failures", "longestNanos"}))
                    .containsExactly(true, 7L, 2L, 500L);
            assertThat(meters.get("weft.service.failures")
                            .tags("side", "export", "interfaces", "Prices")
                            .functionCounter()
                            .count())
                    .isEqualTo(2);
            assertThat(meters.get("weft.service.longest.nanos").gauge().value()).isEqualTo(500);
        }
    }

    private static Object entry(Object table, String key) {
        return ((TabularData) table).get(new Object[] {key}).get("value");
    }

    @Test
    void micrometerFollowsPeersAsTheyComeAndGo() throws Exception {
        try (var binder = new WeftMeters(rig.registry)) {
            binder.bindTo(meters);
            sendAcrossASwap();
            awaitAllSent("weft.peer.sent.messages");
            rig.disconnect();
            Await.until("the meters follow", meters.find("weft.peer.sent.messages")::meters, Collection::isEmpty);
            var bytes = meters.get("weft.sent.bytes").tag("provider", "link").functionCounter();
            assertThat(bytes.count()).isEqualTo(8.0 * rig.sent);
        }
        assertThat(meters.getMeters()).isEmpty();
    }

    @Test
    void aRegistryThatRefusesMetersDoesNotStopTheOthers() throws Exception {
        var refusing = new SimpleMeterRegistry();
        var refusals = new AtomicInteger();
        refusing.config().onMeterAdded(meter -> {
            refusals.incrementAndGet();
            throw new IllegalArgumentException("a meter of that name has other tags");
        });
        try (var binder = new WeftMeters(rig.registry)) {
            binder.bindTo(refusing);
            binder.bindTo(meters);
            rig.connectOn("shm");
            Await.until("a meter is refused", () -> refusals.get() > 0);
            rig.sendAround(() -> {});
            awaitAllSent("weft.sent.messages");
        }
    }

    @Test
    void metersGoOnAfterMemoryHasRunOut() throws Exception {
        var failures = new AtomicInteger();
        try (var binder = new WeftMeters(rig.registry)) {
            binder.bindTo(meters);
            meters.config().onMeterAdded(meter -> {
                if (failures.getAndIncrement() == 0) {
                    throw new OutOfMemoryError("thrown on purpose");
                }
            });
            rig.connectOn("shm");
            Await.until("a meter fails", () -> failures.get() > 0);
            rig.sendAround(() -> {});
            awaitAllSent("weft.peer.sent.messages");
        }
    }

    @Test
    void theFlightRecorderHearsOfConnectsAndSwaps(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("weft.jfr");
        try (var recording = new Recording()) {
            recording.start();
            sendAcrossASwap();
            recording.dump(file);
        }
        assertThat(RecordingFile.readAllEvents(file))
                .anyMatch(event -> event.getEventType().getName().equals("io.weft.Connect")
                        && event.getString("peer").startsWith("weft://"))
                .anyMatch(event -> event.getEventType().getName().equals("io.weft.Swap")
                        && event.getString("to").startsWith("tcp "));
    }

    @Test
    void theFlightRecorderHearsOfAStreamsConnectSwapAndEnd(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("weft.jfr");
        rig.install("rstream");
        try (var recording = new Recording();
                Domain domain = rig.registry.openDomain(Hints.any().withProvider("rstream:link"));
                StreamListener listener = domain.listenForStreams(StreamOptions.defaults(), 1)) {
            recording.start();
            try (StreamEndpoint stream =
                    domain.connectStream(listener.address(), new byte[0], StreamOptions.defaults())) {
                Await.until("it is on the rail", () -> Rig.isOn("shm", stream.status()));
                assertThat(stream.awaitConnected(Duration.ofSeconds(60))).isTrue();
                rig.uninstall("shm");
                Await.until("it is on the rail", () -> Rig.isOn("tcp", stream.status()));
                rig.uninstall("rstream");
            }
            recording.dump(file);
        }
        assertThat(RecordingFile.readAllEvents(file))
                .filteredOn(event -> event.getEventType().getName().startsWith("io.weft."))
                .allMatch(event -> event.getString("provider").equals("rstream:link"))
                .anyMatch(event -> event.getEventType().getName().equals("io.weft.Connect"))
                .anyMatch(event -> event.hasField("to") && event.getString("to").startsWith("tcp "))
                .anyMatch(event ->
                        event.hasField("cause") && event.getString("cause").contains("was stopped"));
    }

    @Test
    @LogsErrors("ContainerSettings")
    void theHealthCheckGradesWhatIsWrong() throws Exception {
        var check = new WeftHealthCheck(rig.registry);
        sendAcrossASwap();
        assertThat(check.execute().getStatus()).isEqualTo(Status.OK);
        rig.platform.configure(Map.of("link.railz", "tcp"));
        assertThat(check.execute().getStatus()).isEqualTo(Status.WARN);
        rig.platform.configure(Map.of("link.rails", "shm"));
        Await.until("no rail is left", () -> check.execute().getStatus() == Status.TEMPORARILY_UNAVAILABLE);
        rig.platform.configure(Map.of());
        rig.sendUntilOn("tcp");
        rig.disconnect();
        rig.uninstall("tcp");
        rig.install("udp");
        assertThat(check.execute().getStatus()).isEqualTo(Status.CRITICAL);
    }
}
