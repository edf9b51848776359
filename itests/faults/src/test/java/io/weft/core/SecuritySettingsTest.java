package io.weft.core;

import static io.weft.testing.Await.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Address;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.Hints;
import io.weft.api.PassiveEndpoint;
import io.weft.api.ProviderStatus;
import io.weft.health.WeftHealthCheck;
import io.weft.kit.LogsErrors;
import io.weft.testing.Await;
import io.weft.testing.Keys;
import io.weft.testing.Station;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.KeyStore;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.felix.hc.api.Result.Status;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A listener follows the container's credentials. Callers bring their own, in their hints. */
class SecuritySettingsTest {

    private static final String OLD = "the secret of the operation tests";
    private static final String NEW = "the SECRET of the operation tests";
    private static final Hints PLAIN = caller(OLD, "", "");

    @TempDir
    static Path stores;

    private static Path first;
    private static Path second;

    @AutoClose
    private final Rig rig = new Rig("link", "tcp");

    @TempDir
    Path folder;

    @BeforeAll
    static void makeKeys() throws Exception {
        first = Keys.generate(stores.resolve("first.p12"), "first");
        second = Keys.generate(stores.resolve("second.p12"), "second");
    }

    private static Hints caller(String secret, String keyStore, String password) {
        return Hints.any()
                .withSetting("link.secret", secret)
                .withSetting("link.other.secret", "")
                .withSetting("link.other.secret.file", "")
                .withSetting("link.tls.optional", "false")
                .withSetting("link.tls.check.hosts", "false")
                .withSetting("link.tls.keystore", keyStore)
                .withSetting("link.tls.truststore", "")
                .withSetting("link.tls.password", password);
    }

    private static Hints with(Path keyStore) {
        return caller(OLD, keyStore.toString(), Keys.PASSWORD);
    }

    private static Map<String, String> tls(Path keyStore) {
        return new HashMap<>(Map.of("link.tls.keystore", keyStore.toString(), "link.tls.password", Keys.PASSWORD));
    }

    private Endpoint listen() {
        return rig.registry.openEndpoint(Hints.any());
    }

    private static Event outcome(Endpoint endpoint) {
        return new Station(endpoint)
                .event(
                        Event.class,
                        event -> event instanceof Event.PeerDown
                                || (event instanceof Event.RouteChanged change && change.route() != null));
    }

    private Endpoint call(Hints hints, Address listener) {
        Endpoint caller = rig.registry.openEndpoint(hints);
        caller.injectTagged(ByteBuffer.allocate(8), 0, 8, caller.addresses().insert(listener), 1);
        return caller;
    }

    /** Whether a caller gets as far as a rail. */
    private boolean admits(Endpoint listener, Hints hints) {
        return outcome(call(hints, listener.address())) instanceof Event.RouteChanged;
    }

    /** As a tool that keeps the file's time does. */
    private static void overwrite(Path file, byte[] content) throws IOException {
        FileTime before = Files.getLastModifiedTime(file);
        Files.setLastModifiedTime(Files.write(file, content), before);
    }

    private ProviderStatus link() {
        return rig.registry.providers().get(0);
    }

    private Status health() {
        return new WeftHealthCheck(rig.registry).execute().getStatus();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "link.tls.keystor",
                "link.tsl.keystore",
                "link.ssl.key-store",
                "link.keystore",
                "link.tls",
                "lnk.tls.keystor",
                "tls.keystore",
                "link_tls_keystore",
                "io.weft.link.tls.keystore",
                "tcp.tls.keystore",
                "link.secrte",
                "link.secretfile",
                "secret"
            })
    @LogsErrors("ContainerSettings")
    void aMisspeltKeyRefusesUntilItIsCorrected(String key) throws Exception {
        rig.platform.configure(Map.of("peer.timeout", "40s"));
        Endpoint listener = listen();
        rig.platform.configure(Map.of(key, "something"));
        assertThat(admits(listener, PLAIN)).isFalse();
        assertThatThrownBy(this::listen).hasMessageContaining("there is no setting " + key);
        assertThat(link().reason()).contains(key);

        rig.platform.configure(Map.of());
        assertThat(admits(listener, PLAIN)).isTrue();
    }

    @Test
    @LogsErrors("ContainerSettings")
    void aMisspeltKeyRefusesFromTheStartAndAsAProperty() {
        rig.uninstall("link");
        rig.platform.configure(Map.of("link.tls.keystor", first.toString()));
        rig.install("link");
        assertThatThrownBy(this::listen).hasMessageContaining("link.tls.keystor;");
        rig.platform.configure(Map.of());
        System.setProperty("weft.link.TLS.keyStore", first.toString());
        try {
            assertThatThrownBy(this::listen).hasMessageContaining("link.TLS.keyStore");
        } finally {
            System.clearProperty("weft.link.TLS.keyStore");
        }
    }

    @Test
    @LogsErrors("ContainerSettings")
    void aKeyThatIsMeantToProtectAnotherProviderRefusesThatOne() {
        Hints tcp = Hints.any().withProvider("tcp");
        rig.platform.configure(Map.of("link.tls.keystor", "keys.p12"));
        rig.registry.openEndpoint(tcp).close();
        rig.platform.configure(Map.of("tcp.tls.keystore", "keys.p12"));
        assertThatThrownBy(() -> rig.registry.openEndpoint(tcp)).hasMessageContaining("tcp.tls.keystore");
    }

    @Test
    @LogsErrors("ContainerSettings")
    void otherSlipsAndOtherProvidersKeysRefuseNobody() throws Exception {
        rig.platform.configure(tls(first));
        Endpoint listener = listen();
        Map<String, String> slip = tls(first);
        slip.putAll(Map.of("link.railz", "tcp", "acme.tls.password", "another provider's"));
        rig.platform.configure(slip);
        assertThat(admits(listener, with(first))).isTrue();
    }

    @Test
    @LogsErrors("ContainerSettings")
    void tlsInARefusedConfigurationIsNotIgnored() throws Exception {
        rig.platform.configure(Map.of("peer.timeout", "40s"));
        Endpoint listener = listen();
        Map<String, String> refused = tls(first);
        refused.put("send.queue", "many");
        rig.platform.configure(refused);
        assertThat(admits(listener, PLAIN)).isFalse();
        assertThat(link().reason()).contains("link.tls.keystore is not in force");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void plainSessionsEndWhenTlsIsDemanded(boolean byProperty) throws Exception {
        Endpoint listener = listen();
        Endpoint caller = call(PLAIN, listener.address());
        assertThat(outcome(listener)).isInstanceOf(Event.RouteChanged.class);
        assertThat(outcome(caller)).isInstanceOf(Event.RouteChanged.class);
        if (byProperty) {
            tls(first).forEach((key, value) -> rig.properties.put("weft." + key, value));
        } else {
            rig.platform.configure(tls(first));
        }
        assertThat(((Event.PeerDown) outcome(listener)).failure().code()).isEqualTo(ErrorCode.UNAUTHORIZED);
        assertThat(outcome(caller)).isInstanceOf(Event.PeerDown.class);
        assertThat(admits(listener, PLAIN)).isFalse();
        assertThat(admits(listener, with(first))).isTrue();
    }

    @Test
    void aPlainRequestCannotBeAcceptedOnceTlsIsDemanded() throws Exception {
        Domain server = rig.registry.openDomain(Hints.any().withType(EndpointType.CONNECTED));
        PassiveEndpoint listener = server.listen(EndpointOptions.defaults());
        rig.registry
                .openDomain(PLAIN.withType(EndpointType.CONNECTED))
                .connect(listener.address(), new byte[0], EndpointOptions.defaults());
        var request = ((Event.ConnectionRequested) listener.events().poll(PATIENCE)).request();
        rig.platform.configure(tls(first));
        Endpoint accepted = request.accept(new byte[0], EndpointOptions.defaults());
        assertThat(accepted.events().poll(PATIENCE).toString()).contains("TLS was turned on");
    }

    @Test
    void eachHandshakeReadsTheSecretsFile() throws Exception {
        Path file = Files.writeString(folder.resolve("secret"), OLD);
        rig.platform.configure(Map.of("link.secret", "", "link.secret.file", file.toString()));
        rig.connectOn("tcp");
        Endpoint listener = listen();
        overwrite(file, NEW.getBytes(StandardCharsets.UTF_8));
        assertThat(admits(listener, PLAIN)).isFalse();
        assertThat(admits(listener, caller(NEW, "", ""))).isTrue();
        assertThat(outcome(call(Hints.any(), listener.address()))).isInstanceOf(Event.RouteChanged.class);
        rig.sendAround(() -> {});

        Files.writeString(file, "short");
        assertThat(admits(listener, caller(NEW, "", ""))).isFalse();
        assertThat(rig.registry.settingFaults()).singleElement().asString().contains("shorter than");
    }

    @Test
    void eachHandshakeOfTheControlConnectionAndOfARailReadsTheKeyStore() throws Exception {
        Path store = Files.copy(first, folder.resolve("keys.p12"));
        rig.platform.configure(tls(store));
        Endpoint listener = listen();
        assertThat(admits(listener, with(first))).isTrue();
        overwrite(store, Files.readAllBytes(second));
        assertThat(admits(listener, with(first))).isFalse();
        assertThat(admits(listener, with(second))).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"missing", "cut short", "no key", "expired"})
    void anUnusableKeyStoreIsAFaultUntilItIsCorrected(String harm) throws Exception {
        Path store = Files.copy(first, folder.resolve("keys.p12"));
        rig.platform.configure(tls(store));
        rig.connectOn("tcp");
        Endpoint listener = listen();
        Files.delete(store);
        switch (harm) {
            case "cut short" -> Files.write(store, Arrays.copyOf(Files.readAllBytes(first), 100));
            case "no key" -> deleteKey(Files.copy(first, store), "first");
            case "expired" -> {
                Keys.generate(Files.copy(first, store), "old", "-signer", "first", "-startdate", "-1y");
                deleteKey(store, "first");
            }
            default -> assertThat(store).doesNotExist();
        }
        assertThat(rig.registry.settingFaults()).singleElement().asString().contains("link.tls.keystore " + store);
        assertThat(link().reason()).contains("link.tls.keystore");
        assertThat(health()).isEqualTo(Status.CRITICAL);
        assertThatThrownBy(this::listen).hasMessageContaining("link.tls.keystore");
        assertThat(admits(listener, PLAIN)).isFalse();
        assertThat(admits(listener, with(first))).isFalse();
        rig.sendAround(() -> {
            rig.uninstall("tcp");
            rig.install("tcp");
        });

        Files.write(store, Files.readAllBytes(first));
        assertThat(rig.registry.settingFaults()).isEmpty();
        assertThat(link().available()).isTrue();
        assertThat(admits(listener, with(first))).isTrue();
        Await.until("it is healthy", () -> health() == Status.OK);
    }

    private static void deleteKey(Path file, String alias) throws Exception {
        KeyStore store = KeyStore.getInstance(file.toFile(), Keys.PASSWORD.toCharArray());
        store.deleteEntry(alias);
        try (OutputStream out = Files.newOutputStream(file)) {
            store.store(out, Keys.PASSWORD.toCharArray());
        }
    }

    @Test
    void aWrongPasswordOrOneWithNoKeyStoreIsAFault() {
        rig.platform.configure(Map.of("link.tls.keystore", first.toString(), "link.tls.password", "hunter2"));
        assertThat(link().reason()).contains("link.tls.password").doesNotContain("hunter2");
        rig.platform.configure(Map.of("link.tls.password", Keys.PASSWORD));
        assertThatThrownBy(this::listen).hasMessageContaining("link.tls.keystore must be");
    }
}
