package io.weft.itests.commands;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.List;
import org.junit.jupiter.api.Test;

class InfoTest extends CommandTestBase {
    @Test
    void listsEveryProviderWithAReasonForEachUnusableOne() throws Exception {
        List<JsonObject> providers = weft("info --json").json().getAsJsonArray("providers").asList().stream()
                .map(JsonElement::getAsJsonObject)
                .toList();

        assertThat(providers)
                .filteredOn(provider -> provider.get("available").getAsBoolean())
                .extracting(provider -> provider.get("name").getAsString())
                .contains("link", "shm", "tcp", "udp");
        assertThat(providers).allSatisfy(provider -> {
            assertThat(provider.get("version").getAsString()).matches("[1-9]\\d*\\.\\d+\\.\\d+");
            assertThat(provider.has("backend")).isTrue();
            assertThat(provider.get("reason").isJsonNull())
                    .isEqualTo(provider.get("available").getAsBoolean());
        });
    }

    @Test
    void showsOneProvidersOffers() throws Exception {
        assertThat(weft("info -v -p TCP").exitsWith(0).out())
                .startsWith("tcp ")
                .contains("reliable-datagram", "tagged", "tcp://")
                .doesNotContain("shm://");
    }

    @Test
    void namesTheInstalledProvidersWhenAskedForAnother() throws Exception {
        Run run = weft("info -p pigeon");
        run.failsWith(1, "pigeon");
        assertThat(run.err()).contains("shm", "tcp");
    }

    @Test
    void givesTheCureWhenAProviderCannotRun() throws Exception {
        jvmOptions = "-Djna.nounpack=true -Djna.nosys=true";

        assertThat(weft("info -p shm").exitsWith(0).out()).contains("(unusable)", "jna.tmpdir");
    }
}
