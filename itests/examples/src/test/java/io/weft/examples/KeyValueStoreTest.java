package io.weft.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Hints;
import io.weft.api.Weft;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyValueStoreTest {
    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp", "link"})
    void findsEveryKeyOfAFullTableAndNoOther(String provider) throws Exception {
        Hints hints = Hints.any().withProvider(provider);
        try (var server = new KeyValueStore.Server(Weft.registry(), hints, 32);
                var client = new KeyValueStore.Client(Weft.registry(), hints, server.table())) {
            assertThat(client.get("clé 0")).isEmpty();
            for (int i = 0; i < 32; i++) {
                server.put("clé " + i, "old");
                server.put("clé " + i, "value " + i);
            }
            for (int i = 0; i < 32; i++) {
                assertThat(client.get("clé " + i)).contains("value " + i);
            }
            assertThat(client.get("absent")).isEmpty();
            assertThatThrownBy(() -> server.put("one more", "")).hasMessageContaining("32 buckets");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "link"})
    void neverReturnsHalfOfAPut(String provider) throws Exception {
        Hints hints = Hints.any().withProvider(provider);
        List<String> values = List.of("a".repeat(200), "b".repeat(150));
        var reading = new AtomicBoolean(true);
        try (var server = new KeyValueStore.Server(Weft.registry(), hints, 4);
                var client = new KeyValueStore.Client(Weft.registry(), hints, server.table())) {
            server.put("key", values.get(0));
            var writer = CompletableFuture.runAsync(() -> {
                for (int i = 0; reading.get(); i++) {
                    server.put("key", values.get(i & 1));
                }
            });
            try {
                for (int i = 0; i < 300; i++) {
                    assertThat(client.get("key").orElseThrow()).isIn(values);
                }
            } finally {
                reading.set(false);
                writer.join();
            }
        }
    }
}
