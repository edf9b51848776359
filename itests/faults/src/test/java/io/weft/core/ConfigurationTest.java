package io.weft.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.SettingStatus;
import io.weft.kit.LogsErrors;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigurationTest {
    @AutoClose
    private final Rig rig = new Rig("link", "shm", "tcp");

    @Test
    void trafficFollowsTheRailsAndTheirOrderWithoutLoss() throws Exception {
        rig.connectOn("shm");
        for (String rails : List.of("tcp, shm", "shm, tcp", "tcp", "shm")) {
            rig.sendAround(() -> rig.platform.configure(Map.of("link.rails", rails)));
            rig.sendUntilOn(rails.substring(0, 3));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            link.railz       | tcp  | there is no setting link.railz; there are [link.rails]
            lnik.rails       | tcp  | there is no setting lnik.rails; there are [link.rails]
            shm.colour       | red  | shm.ring.size
            rails            | tcp  | there is no setting rails
            link.replay.size | lots | setting link.replay.size cannot be 'lots'
            close.linger     | 250  | with its unit
            shm.directory    | a #b | put the comment on a line of its own
            """)
    @LogsErrors("ContainerSettings")
    void aFaultNamesItselfAndKeepsTheLastGoodConfiguration(String key, String value, String message) {
        rig.platform.configure(Map.of("peer.timeout", "250ms"));
        rig.platform.configure(Map.of("peer.timeout", "1s", key, value));
        assertThat(rig.registry.settingFaults()).singleElement().asString().contains(message);
        assertThat(rig.value("peer.timeout")).isEqualTo("250ms");

        rig.platform.configure(Map.of());
        assertThat(rig.registry.settingFaults()).isEmpty();
        assertThat(rig.value("peer.timeout")).isEqualTo("30s");
    }

    @Test
    @LogsErrors("ContainerSettings")
    void withNoEarlierConfigurationTheGoodEntriesApply() {
        rig.platform.configure(Map.of("link.tls.keystore", "keys.p12", "send.queue", "many"));
        assertThat(rig.value("link.tls.keystore")).isEqualTo("keys.p12");
        assertThat(rig.value("send.queue")).isEqualTo("1024");
    }

    @Test
    @LogsErrors("ContainerSettings")
    void aValueIsJudgedWhenItsProviderArrives() {
        rig.platform.configure(Map.of("shm.ring.size", "256 KiB"));
        rig.uninstall("shm");
        rig.platform.configure(Map.of("shm.ring.size", "huge"));
        assertThat(rig.registry.settingFaults()).containsExactly("no installed provider has the setting shm.ring.size");
        rig.install("shm");
        assertThat(rig.registry.settingFaults()).singleElement().asString().contains("cannot be 'huge'");
        assertThat(rig.value("shm.ring.size")).isEqualTo("256 KiB");
    }

    @Test
    void readsEntriesAsPeopleAndConfigAdminWriteThem() {
        rig.platform.configure(Map.of(
                "\u00ef\u00bb\u00bfPeer.Timeout", "1 S ",
                "weft.send.queue", 7,
                "link.rails", new String[] {"tcp", "shm"},
                "service.pid", "io.weft",
                "felix.fileinstall.filename", "file:io.weft.cfg"));
        assertThat(rig.registry.settingFaults()).isEmpty();
        assertThat(Stream.of("peer.timeout", "send.queue", "link.rails").map(rig::value))
                .containsExactly("1 S", "7", "tcp,shm");
    }

    @Test
    void readsQuotesAndNoBreakSpacesAsTheirAuthorMeantThem() {
        rig.platform.configure(Map.of(
                "link.rails\u00a0", "\u00a0tcp,\u00a0shm",
                "link.tls.keystore", "\"/my keys/node.p12\" ",
                "link.tls.password", "one #2"));
        assertThat(rig.registry.settingFaults()).singleElement().asString().contains("/my keys/node.p12: there is no");
        assertThat(Stream.of("link.rails", "link.tls.keystore").map(rig::value))
                .containsExactly("tcp, shm", "/my keys/node.p12");
    }

    @Test
    @LogsErrors("ContainerSettings")
    void noSecretIsShown() {
        rig.platform.configure(Map.of("link.tls.password", "hunter2", "link.secrt", "hunter2"));
        assertThat(rig.value("link.tls.password")).isEqualTo(SettingStatus.HIDDEN);
        assertThat(rig.registry.settings() + " " + rig.registry.settingFaults())
                .contains("link.secrt")
                .doesNotContain("hunter2", "operation tests");
    }

    @Test
    void aMisspeltSystemPropertyNamesItself() {
        System.setProperty("weft.peer.timeot", "1s");
        try {
            assertThat(rig.registry.settingFaults()).singleElement().asString().contains("peer.timeot", "peer.timeout");
        } finally {
            System.clearProperty("weft.peer.timeot");
        }
    }
}
