package io.weft.core;

import static io.weft.testing.Refusals.assertAccepted;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.FabricRegistry;
import io.weft.api.Hints;
import io.weft.api.PeerStatus;
import io.weft.core.handles.CoreRegistry;
import io.weft.core.platform.Platform;
import io.weft.spi.Provider;
import io.weft.testing.Await;
import io.weft.testing.Station;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** A platform that is configured and given providers as in a container, and two link endpoints on it. Not thread-safe. */
public final class Rig implements AutoCloseable {

    final Map<String, String> properties =
            new ConcurrentHashMap<>(Map.of("weft.link.secret", "the secret of the operation tests"));
    final Platform platform = new Platform(key -> properties.getOrDefault(key, System.getProperty(key)));
    public final FabricRegistry registry = new CoreRegistry(platform);
    private final Map<String, Supplier<Provider>> makers = new HashMap<>();
    private final Map<String, Provider> installed = new HashMap<>();
    private Station sender;
    private Station receiver;
    long sent;

    public Rig(String... names) {
        ServiceLoader.load(Provider.class).stream()
                .forEach(maker -> makers.put(maker.get().description().name(), maker));
        Stream.of(names).forEach(this::install);
    }

    /** A new one, which is not installed. */
    public Provider provider(String name) {
        return makers.get(name).get();
    }

    public void install(String name) {
        install(name, provider(name));
    }

    /** Installs a provider, in place of any that has that name. */
    public void install(String name, Provider provider) {
        uninstall(name);
        installed.put(name, provider);
        platform.add(provider);
    }

    public void uninstall(String name) {
        Optional.ofNullable(installed.remove(name)).ifPresent(platform::remove);
    }

    String value(String key) {
        return registry.settings().stream()
                .filter(setting -> setting.key().equals(key))
                .findFirst()
                .orElseThrow()
                .value();
    }

    /** Opens the two endpoints, and sends until the traffic is on that rail. */
    void connectOn(String rail) {
        sender = new Station(registry.openEndpoint(Hints.any()));
        receiver = new Station(registry.openEndpoint(Hints.any()));
        sender.meet(receiver.address());
        sendUntilOn(rail);
    }

    void disconnect() {
        sender.close();
        receiver.close();
    }

    /** Sends numbered messages, does something while they are under way, and requires them all in order. */
    void sendAround(Runnable action) {
        int count = 50;
        for (int i = 0; i < count; i++) {
            assertAccepted(
                    sender.endpoint.injectTagged(ByteBuffer.allocate(8).putLong(0, sent + i), 0, 8, sender.peer, 1));
        }
        action.run();

        ByteBuffer inbox = ByteBuffer.allocate(8);
        for (int i = 0; i < count; i++) {
            receiver.succeeds(receiver.post(receiver.op.receive(Station.ANY).tag(1), inbox));
            assertThat(inbox.getLong(0)).isEqualTo(sent++);
        }
    }

    void sendUntilOn(String rail) {
        Await.until("traffic is on " + rail, () -> {
            sendAround(() -> {});
            return registry.peers().stream().allMatch(one -> isOn(rail, one));
        });
    }

    static boolean isOn(String rail, PeerStatus peer) {
        return peer.route() != null && peer.route().provider().equals(rail);
    }

    @Override
    public void close() {
        platform.close();
    }
}
