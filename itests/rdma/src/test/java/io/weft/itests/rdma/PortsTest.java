package io.weft.itests.rdma;

import static io.weft.api.EndpointType.CONNECTED;
import static io.weft.api.EndpointType.DATAGRAM;
import static io.weft.api.EndpointType.RELIABLE_DATAGRAM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Address;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.EndpointType;
import io.weft.api.Fabric;
import io.weft.api.FabricInfo;
import io.weft.api.Hints;
import io.weft.api.Weft;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which of the model's cards is used, and how. */
@ParameterizedClass
@ValueSource(strings = {"verbs", "mlx5"})
@Timeout(300)
class PortsTest extends TwoStations {
    @Parameter
    String provider;

    private Hints hints(EndpointType type) {
        return hints(provider, type);
    }

    @Test
    void theFastestPortComesFirstAndAnEfaIsLeftAlone() {
        assertThat(Weft.registry().find(hints(DATAGRAM)))
                .filteredOn(FabricInfo::provider, provider)
                .extracting(FabricInfo::device)
                .containsExactly("model0", "basic0", "infiniband0");
    }

    @Test
    void aSettingNamesThePort() {
        String key = provider + ".device";
        assertThat(Weft.registry().find(hints(CONNECTED).withSetting(key, "basic0:1")))
                .extracting(FabricInfo::device)
                .containsExactly("basic0");
        assertThatThrownBy(() -> Weft.registry().openDomain(hints(CONNECTED).withSetting(key, "mlx5_9")))
                .hasMessageContaining(key + " is mlx5_9, but the usable ports are [model0, basic0, infiniband0]");
    }

    @Test
    void linkTakesThePortThatHasItsAddress() {
        // As link does, this asks for no provider by name.
        Hints any = Hints.any().withType(RELIABLE_DATAGRAM);
        FabricInfo first = Weft.registry().find(any).stream()
                .filter(info -> info.provider().equals(provider))
                .findFirst()
                .orElseThrow();
        try (Fabric fabric = Weft.registry().openFabric(first);
                Domain domain = fabric.openDomain();
                Endpoint endpoint = domain.openEndpoint(
                        EndpointOptions.defaults().withLocal(Address.parse("verbs://203.0.113.18:0")))) {
            assertThat(endpoint.address().host()).isEqualTo("203.0.113.18");
        }
    }

    @ParameterizedTest
    @CsvSource({"model0, 3", "basic0, 200", "infiniband0, 0"})
    void datagramsLeaveFromTheRoutedGidWhereverItIs(String device, int index) {
        open(hints(DATAGRAM).withDevice(device));
        moveOneByte();
        assertThat(DeviceModel.read("gid_index")).isEqualTo(index);
    }

    @ParameterizedTest
    @CsvSource({"RELIABLE_DATAGRAM, 104", "CONNECTED, 105", "DATAGRAM, 106"})
    void aSettingNamesTheTrafficClass(EndpointType type, String trafficClass) {
        open(hints(type).withSetting(provider + ".traffic.class", trafficClass));
        moveOneByte();
        assertThat(DeviceModel.read("traffic_class")).hasToString(trafficClass);
    }

    @Test
    void anEventThatCameUnaskedCostsNoWakeUp() {
        open(hints(DATAGRAM));
        // The card raises one for a busy queue that was never armed, when its idle neighbour is.
        right.own(right.domain.openEndpoint(EndpointOptions.defaults()));
        for (int round = 0; round < 5; round++) {
            right.open(EndpointOptions.defaults());
            left.meet(right.address());
            moveOneByte();
            right.assertQuietFor(Duration.ofMillis(20));
            moveOneByte();
        }
    }
}
