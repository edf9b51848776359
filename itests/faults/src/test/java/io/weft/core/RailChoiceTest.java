package io.weft.core;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.api.ProviderStatus;
import io.weft.spi.Connection;
import io.weft.spi.Description;
import io.weft.spi.DomainContext;
import io.weft.spi.EndpointSpec;
import io.weft.spi.Inbox;
import io.weft.spi.Listener;
import io.weft.spi.Offer;
import io.weft.spi.Provider;
import io.weft.spi.Settings;
import io.weft.spi.TransportDomain;
import io.weft.testing.Await;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Link chooses its rails by what providers declare. Each rail here is tcp under another name. */
class RailChoiceTest {
    @AutoClose
    private final Rig rig = new Rig("link");

    private final Set<String> listened = ConcurrentHashMap.newKeySet();
    private final Set<String> dialled = ConcurrentHashMap.newKeySet();

    /** Null traits are tcp's own. */
    private void install(String name, int rank, Set<Offer.Trait> traits) {
        Provider tcp = rig.provider("tcp");
        rig.platform.add(new Provider() {
            @Override
            public Description description() {
                return new Description(name, false, "a test");
            }

            @Override
            public List<Offer> offers(Settings settings) {
                return tcp.offers(settings).stream()
                        .map(real -> Offer.of(real.scheme(), name, rank, real.type())
                                .withDevice(name)
                                .with(real.capabilities())
                                .withEmulated(real.emulated())
                                .withLimits(real.limits())
                                .withTraits(traits == null ? real.traits() : traits))
                        .toList();
            }

            @Override
            public TransportDomain openDomain(Offer offer, DomainContext context) {
                return recording(name, tcp.openDomain(offer, context));
            }
        });
    }

    private TransportDomain recording(String name, TransportDomain real) {
        return new TransportDomain() {
            @Override
            public Listener listen(EndpointSpec spec, Listener.Owner owner) {
                listened.add(name);
                return real.listen(spec, owner);
            }

            @Override
            public Connection connect(EndpointSpec spec, Address listener, byte[] data, Inbox inbox) {
                dialled.add(name);
                return real.connect(spec, listener, data, inbox);
            }

            @Override
            public void close() {
                real.close();
            }
        };
    }

    @Test
    void aRailThatHasMetOnlyAModelIsUsedOnlyByName() throws Exception {
        install("model", Offer.RANK_RDMA, Set.of(Offer.Trait.MODEL_ONLY));
        install("sockets", Offer.RANK_TCP, null);
        rig.connectOn("sockets");
        assertThat(listened).containsExactly("sockets");
        assertThat(rig.registry.providers())
                .filteredOn(status -> status.evidence().contains("only when link.rails names it"))
                .extracting(ProviderStatus::name)
                .containsExactly("model");

        rig.platform.configure(Map.of("link.rails", "model, sockets"));
        rig.sendUntilOn("model");
        rig.platform.configure(Map.of());
        rig.sendUntilOn("sockets");
    }

    @Test
    void theStandbyIsTcpWhereItIsAllowed() throws Exception {
        install("card", Offer.RANK_RDMA + 1, Set.of());
        install("samecard", Offer.RANK_RDMA, Set.of());
        install("sockets", Offer.RANK_TCP, null);
        rig.connectOn("card");
        assertThat(dialled).containsExactlyInAnyOrder("card", "sockets");

        rig.platform.configure(Map.of("link.rails", "card, samecard"));
        Await.until("the standby is dialled", () -> dialled.contains("samecard"));
    }
}
