package io.weft.itests.efa;

import static io.weft.itests.efa.Side.UNTAGGED;
import static io.weft.testing.Bytes.blank;
import static io.weft.testing.Bytes.counting;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Address;
import io.weft.api.Allocation;
import io.weft.api.CompletionLevel;
import io.weft.api.ErrorCode;
import io.weft.api.FabricInfo;
import io.weft.api.MemoryRegion;
import io.weft.api.Operation;
import io.weft.api.Weft;
import io.weft.api.WeftException;
import io.weft.provider.efa.EfaProvider;
import io.weft.spi.Offer;
import io.weft.spi.Setting;
import io.weft.spi.Settings;
import io.weft.testing.Await;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What two Weft endpoints do on a device, beyond the conformance kit. */
@Timeout(300)
class DeviceTest {
    private static final int HUGE = 1_500_000;

    private final long objectsBefore = StandIn.openObjects();
    private final Side sender = new Side(StandIn.WRITE.hints());
    private Side receiver = new Side(StandIn.WRITE.hints());

    @BeforeEach
    void meet() {
        sender.meet(receiver.address());
    }

    @AfterEach
    void nothingIsLeftOnTheDevice() {
        StandIn.refuse(0);
        sender.close();
        receiver.close();
        assertThat(StandIn.openObjects()).isEqualTo(objectsBefore);
    }

    private static Settings settings(Map<String, String> chosen) {
        return new Settings() {
            @Override
            public <T> T get(Setting<T> setting) {
                return setting.parse(chosen.getOrDefault(setting.key(), setting.defaultText()));
            }
        };
    }

    private void transfer(int length) throws InterruptedException {
        transfer(length, blank(length));
    }

    private void transfer(int length, ByteBuffer memory) throws InterruptedException {
        receiver.expect(memory, UNTAGGED);
        sender.send(length);
        receiver.done();
        sender.done();
        assertThat(memory.mismatch(counting(length))).isEqualTo(-1);
    }

    @Test
    void aDeviceIsChosenWhereThereIsOne() {
        List<FabricInfo> found = Weft.registry().find(StandIn.READ.hints().withSetting("efa.backend", "auto"));
        assertThat(found).extracting(FabricInfo::backend).containsExactly("efadv");
    }

    @Test
    void aDeviceDeclaresThatItHasMetOnlyAModel() {
        Settings settings = settings(StandIn.READ.hints().settings());
        assertThat(new EfaProvider().offers(settings)).isNotEmpty().allMatch(offer -> offer.is(Offer.Trait.MODEL_ONLY));
    }

    @Test
    void aSourceThatCannotBeRegisteredGoesByLongCts() throws Exception {
        transfer(HUGE);
        assertThat(sender.counter("efa.sent.longread_rtm")).isOne();
        StandIn.refuse(HUGE);
        transfer(HUGE);
        assertThat(sender.counter("efa.sent.longcts_rtm")).isOne();
    }

    @Test
    void anAllocationStaysRegisteredUntilItCloses() throws Exception {
        transfer(8);
        long before = StandIn.openObjects();
        try (Allocation target = receiver.domain.allocate(2 * HUGE)) {
            transfer(HUGE, target.buffer().slice(0, HUGE));
            assertThat(StandIn.openObjects()).isEqualTo(before + 1);
            StandIn.refuse(2 * HUGE);
            transfer(HUGE, target.buffer().slice(HUGE, HUGE));
            assertThat(StandIn.openObjects()).isEqualTo(before + 1);
            assertThat(receiver.counter("efa.device.reads")).isEqualTo(2);
        }
        assertThat(StandIn.openObjects()).isEqualTo(before);
    }

    @Test
    void idleRegistrationsMakeWayForOneThatIsRefused() throws Exception {
        try (Allocation target = receiver.domain.allocate(HUGE)) {
            transfer(HUGE, target.buffer());
            long whileKept = StandIn.openObjects();
            StandIn.refuse(12_345);
            assertThatThrownBy(() -> receiver.expose(blank(12_345))).isInstanceOf(WeftException.class);
            assertThat(StandIn.openObjects()).isEqualTo(whileKept - 1);
        }
    }

    @Test
    void anAllocationServesAgainAfterAReadIntoItWasGivenUp() throws Exception {
        MemoryRegion source = receiver.expose(counting(HUGE));
        try (Allocation target = sender.domain.allocate(HUGE)) {
            for (int round = 0; round < 5; round++) {
                sender.read(target.buffer(), source, 0);
                sender.done();
                assertThat(target.buffer().mismatch(counting(HUGE))).isEqualTo(-1);
                sender.read(target.buffer(), source, 0);
                sender.endpoint.addresses().remove(sender.peer);
                sender.next();
                target.buffer().put(0, blank(HUGE), 0, HUGE);
                meet();
            }
        }
    }

    @Test
    void aRegionThatCannotBeRegisteredNamesTheLimit() {
        StandIn.refuse(12_345);
        assertThatThrownBy(() -> sender.expose(blank(12_345))).hasMessageContaining("ulimit -l");
    }

    @Test
    void tooLittleLockedMemoryMakesItUnusableUntilThereIsEnough() {
        Settings settings = settings(Map.of("ibverbs.library", StandIn.LIBRARY));
        var provider = new EfaProvider();
        StandIn.refuse(1 << 20);
        assertThatThrownBy(() -> provider.offers(settings)).hasMessageContaining("ulimit -l");
        StandIn.refuse(0);
        assertThat(provider.offers(settings))
                .isNotEmpty()
                .noneMatch(offer -> offer.backend().equals("udp"));
    }

    @Test
    void anOfferIsWithdrawnWhenItsPeerIsRemoved() throws Exception {
        sender.send(HUGE);
        receiver.await("the request", () -> receiver.counter("efa.received.longread_rtm") > 0);
        long whileOffered = StandIn.openObjects();
        sender.endpoint.addresses().remove(sender.peer);
        assertThat(sender.failed().code()).isEqualTo(ErrorCode.CANCELED);
        assertThat(StandIn.openObjects()).isLessThan(whileOffered);
    }

    @Test
    void aQueuePairNumberThatIsUsedAgainIsANewPeer() throws Exception {
        transfer(8);
        Address old = receiver.address();
        long oldPeer = sender.peer;
        receiver.close();
        receiver = new Side(StandIn.WRITE.hints());
        String device = old.host().substring(0, old.host().lastIndexOf('-'));
        assertThat(receiver.address().host()).startsWith(device).isNotEqualTo(old.host());
        meet();
        transfer(8);
        sender.peer = oldPeer;
        sender.await("the old peer to be down", () -> sender.endpoint.peers().size() == 1);
        sender.post(new Operation().send(oldPeer).completeAt(CompletionLevel.TRANSMIT), counting(8));
        assertThat(sender.failed().code()).isIn(ErrorCode.UNREACHABLE, ErrorCode.DISCONNECTED);
    }

    @Test
    void aPeerThatWasRemovedCanBeInsertedAgain() throws Exception {
        for (int round = 0; round < 20; round++) {
            transfer(8);
            sender.endpoint.addresses().remove(sender.peer);
            meet();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "READ"})
    void packetsArriveBeforeTheDeviceNamesTheirAddressHandle(StandIn device) {
        try (Side near = new Side(device.hints());
                Side far = new Side(device.hints())) {
            near.meet(far);
            near.ping(far);
            far.ping(near);
            assertThat(near.counter("efa.stray.packets") + far.counter("efa.stray.packets"))
                    .isZero();
        }
    }

    @Test
    void givingUpAPeerStopsNobodyElsesReads() throws Exception {
        MemoryRegion kept = receiver.expose(counting(HUGE));
        long keptPeer = sender.peer;
        try (Side other = new Side(StandIn.WRITE.hints())) {
            MemoryRegion lost = other.expose(counting(HUGE));
            long before = StandIn.count("flushed");
            Await.until("a stopped queue gives work back", () -> {
                sender.meet(other.address()).ping(other);
                long lostPeer = sender.peer;
                sender.read(blank(HUGE), lost, 0);
                sender.peer = keptPeer;
                ByteBuffer copy = blank(HUGE);
                long read = sender.read(copy, kept, 0);
                sender.endpoint.addresses().remove(lostPeer);
                assertThat(List.of(sender.next(), sender.next()))
                        .anyMatch(done -> done.context() == read && done.code() == null);
                assertThat(copy.mismatch(counting(HUGE))).isEqualTo(-1);
                transfer(8);
                return StandIn.count("flushed") > before;
            });
        }
    }

    @Test
    void hostsThatFallSilentUnderLoadLeaveSendSlotsToTheOthers() throws Exception {
        List<Side> others =
                Stream.generate(() -> new Side(StandIn.WRITE.hints())).limit(4).toList();
        try {
            for (Side other : others) {
                sender.meet(other.address()).ping(other);
                StandIn.silence(other.address());
                for (int i = 0; i < 70; i++) {
                    sender.post(new Operation().send(sender.peer).tag(1).silent(), counting(8));
                }
            }
            meet();
            transfer(8);

            StandIn.silence(null);
            others.forEach(other -> sender.meet(other.address()).ping(other));
        } finally {
            StandIn.silence(null);
            others.forEach(Side::close);
        }
    }

    @Test
    void allocationsAndSmallAccessesCostNoRegistration() throws Exception {
        ByteBuffer from = sender.allocate(HUGE).put(0, counting(HUGE), 0, HUGE);
        ByteBuffer to = receiver.allocate(HUGE);
        ByteBuffer target = blank(50_000);
        MemoryRegion region = receiver.expose(target);
        long before = 0;
        for (int round = 0; round < 3; round++) {
            before = round == 1 ? StandIn.count("registrations") : before;
            sender.pass(from, receiver, to);
            sender.succeeds(sender.write(counting(50_000), region, 0));
            ByteBuffer copy = blank(50_000);
            sender.succeeds(sender.read(copy, region, 0));
            assertThat(List.of(target, copy)).containsOnly(counting(50_000));
        }
        assertThat(StandIn.count("registrations")).isEqualTo(before);
        assertThat(sender.counter("efa.device.writes")).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({"FIRST, 1", "READ, 0"})
    void theFirstGenerationReadsOnlyAmongItself(StandIn device, int reads) {
        try (Side near = new Side(StandIn.FIRST.hints());
                Side far = new Side(device.hints())) {
            near.meet(far);
            near.pass(counting(HUGE), far, blank(HUGE));
            assertThat(far.counter("efa.device.reads")).isEqualTo(reads);
        }
    }
}
