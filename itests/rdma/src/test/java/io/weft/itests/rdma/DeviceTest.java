package io.weft.itests.rdma;

import static io.weft.api.EndpointType.CONNECTED;
import static io.weft.api.EndpointType.RELIABLE_DATAGRAM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.weft.api.Access;
import io.weft.api.Address;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.Hints;
import io.weft.api.MemoryRegion;
import io.weft.api.Operation;
import io.weft.api.Weft;
import io.weft.testing.Await;
import io.weft.testing.Bytes;
import io.weft.testing.Done;
import io.weft.testing.Station;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the kit does not know of RDMA, on the device model. */
@ParameterizedClass
@ValueSource(strings = {"verbs", "mlx5"})
@Timeout(300)
class DeviceTest extends TwoStations {
    private static final int LARGE = 1 << 20;

    @Parameter
    String provider;

    private Hints hints(EndpointType type) {
        return hints(provider, type);
    }

    @AfterEach
    @Override
    void close() {
        try {
            super.close();
        } finally {
            DeviceModel.weft_model_limit_locked_memory(-1);
            DeviceModel.weft_model_reuse_numbers(0);
            DeviceModel.weft_model_lose_refusals(0);
        }
    }

    @ParameterizedTest
    @CsvSource({"model0, 300", "basic0, 0"})
    void messagesFromAnAllocationCostNoRegistration(String device, int read) {
        open(hints(RELIABLE_DATAGRAM).withDevice(device));
        ByteBuffer from = left.allocate(LARGE / 4);
        ByteBuffer to = right.allocate(LARGE / 4);
        long before = 0;
        // Past the 256 keys of a window.
        for (int i = 0; i < 300; i++) {
            before = i == 100 ? DeviceModel.read("registrations") : before;
            move(from, to);
        }
        // A channel's packets may grow once more, from 16 to 32.
        assertThat(DeviceModel.read("registrations") - before).isLessThanOrEqualTo(read > 0 ? 0 : 1);
        assertThat(right.counter("verbs.read.messages")).isEqualTo(read);
    }

    @Test
    void onlyTheBytesOfAMessageAreExposedAndOnlyUntilItsSendCompletes() {
        open(hints(RELIABLE_DATAGRAM));
        int count = 100;
        int length = 200_000;
        ByteBuffer from = Bytes.filled(left.allocate(4 * LARGE), 1).slice(77, length);
        for (int i = 0; i < count; i++) {
            left.send(from);
        }
        Await.until("all are bound", () -> DeviceModel.weft_model_exposed_bytes() >= (long) count * length);
        assertThat(DeviceModel.weft_model_exposed_bytes()).isEqualTo((long) count * length);
        ByteBuffer to = right.allocate(length);
        for (int unsent = count - 1; unsent >= 0; unsent--) {
            // A receive on the heap asks for packets.
            right.receive(unsent % 2 == 0 ? to : ByteBuffer.allocate(length));
            left.done();
            assertThat(DeviceModel.weft_model_exposed_bytes()).isEqualTo((long) unsent * length);
        }
        right.done(count);
        assertThat(to).isEqualTo(from);
    }

    @Test
    void aThousandPeersLockLittleMemoryAndLeaveFewQueuesToPoll() {
        int count = 1000;
        long queues = DeviceModel.weft_model_completion_queues();
        long before = DeviceModel.read("locked_memory");
        open(hints(RELIABLE_DATAGRAM));
        for (int i = 0; i < count; i++) {
            left.open(EndpointOptions.defaults());
            left.meet(right.address());
            moveOneByte();
        }
        assertThat(right.endpoint.peers()).hasSize(count);
        // Each of the two domains has that many channels.
        long each = (DeviceModel.read("locked_memory") - before) / 2;
        System.out.println(count + " peers lock " + (each >> 10) + " KiB");
        assertThat(each).isLessThan(64 << 20);
        assertThat((DeviceModel.weft_model_completion_queues() - queues) / 2).isBetween(1L, 8L);
    }

    @Test
    void sharedReceivesOutlastThePeersThatStallOrLeave() {
        Hints few = hints(RELIABLE_DATAGRAM)
                .withSetting(provider + ".shared.packets", "4")
                .withSetting("unexpected.peer.limit", "128k");
        open(few);
        for (int i = 0; i < 40; i++) {
            left.post(new Operation().send(left.peer).tag(1).silent(), ByteBuffer.allocate(10_000));
        }
        try (Station other = new Station(few)) {
            for (int round = 0; round < 20; round++) {
                other.meet(right.address()).ping(right);
                other.endpoint.addresses().remove(other.peer);
                right.event(Event.PeerDown.class);
            }
        }
        for (int i = 0; i < 40; i++) {
            right.post(new Operation().receive(Endpoint.ANY_PEER).tag(1), ByteBuffer.allocate(10_000));
        }
        right.done(40);
    }

    @Test
    void anAccessWhoseRefusalIsLostStillFailsAlone() {
        DeviceModel.weft_model_lose_refusals(1);
        open(hints(RELIABLE_DATAGRAM));
        MemoryRegion region = right.expose(ByteBuffer.allocateDirect(8));
        writeUntilTheCardDoes(region);
        Operation late = new Operation().read(left.peer).remote(region.remote(), 0, 8);
        region.close();
        left.fails(left.post(late, ByteBuffer.allocate(8)), ErrorCode.ACCESS_DENIED);
        left.ping(right);
    }

    @Test
    void theCardsDoReadsAndWritesOfDirectMemory() {
        open(hints(RELIABLE_DATAGRAM));
        ByteBuffer memory = ByteBuffer.allocateDirect(LARGE);
        MemoryRegion region = right.expose(memory);
        writeUntilTheCardDoes(region);
        long packets = left.counter("verbs.packets");
        ByteBuffer from = Bytes.filled(left.allocate(LARGE), 5);
        ByteBuffer copy = left.allocate(LARGE);
        left.write(from, region, 0);
        left.read(copy, region, 0);
        left.write(ByteBuffer.allocate(8), region, 0);
        left.done(3);
        assertThat(copy).isEqualTo(from);
        assertThat(memory.getLong(0)).isZero();
        assertThat(left.counter("verbs.packets")).isEqualTo(packets);
        assertThat(left.counter("verbs.card.accesses")).isGreaterThan(3);
    }

    @Test
    void anAccessThatTheCardRefusesFailsAlone() {
        open(hints(RELIABLE_DATAGRAM));
        ByteBuffer memory = ByteBuffer.allocateDirect(16);
        MemoryRegion kept = right.expose(memory);
        for (long round = 1; round <= 3; round++) {
            MemoryRegion closed = right.expose(ByteBuffer.allocateDirect(8));
            writeUntilTheCardDoes(kept);
            writeUntilTheCardDoes(closed);
            closed.close();
            long first = left.write(ByteBuffer.allocate(8).putLong(0, round), kept, 0);
            long refused = left.write(ByteBuffer.allocate(8), closed, 0);
            long last = left.write(ByteBuffer.allocate(8).putLong(0, round), kept, 8);
            left.succeeds(first);
            left.fails(refused, ErrorCode.ACCESS_DENIED);
            left.succeeds(last);
            assertThat(List.of(memory.getLong(0), memory.getLong(8))).containsOnly(round);
            moveOneByte();
        }
    }

    @Test
    void aClosedRegionsKeyReachesNoRegionThatHasItsCardsKeyNow() {
        DeviceModel.weft_model_reuse_numbers(1);
        open(hints(RELIABLE_DATAGRAM));
        ByteBuffer memory = ByteBuffer.allocateDirect(8);
        MemoryRegion first = right.expose(memory);
        writeUntilTheCardDoes(first);
        Operation late = new Operation().write(left.peer).remote(first.remote(), 0, 8);
        first.close();
        writeUntilTheCardDoes(right.expose(memory));
        left.fails(left.post(late, ByteBuffer.allocate(8).putLong(0, 7)), ErrorCode.ACCESS_DENIED);
        assertThat(memory.getLong(0)).isZero();
    }

    @Test
    void theCardWritesAgainAfterARefusalThoughItsQueuePairHasTheOldNumber() {
        DeviceModel.weft_model_reuse_numbers(1);
        open(hints(RELIABLE_DATAGRAM));
        MemoryRegion closed = right.expose(ByteBuffer.allocateDirect(8));
        writeUntilTheCardDoes(closed);
        closed.close();
        left.fails(left.write(ByteBuffer.allocate(8), closed, 0), ErrorCode.ACCESS_DENIED);
        writeUntilTheCardDoes(right.expose(ByteBuffer.allocateDirect(8)));
    }

    @Test
    void aMessageBehindARegionsDescriptionOutlivesItsSender() {
        open(hints(RELIABLE_DATAGRAM).withSetting("unexpected.peer.limit", "128k"));
        moveOneByte();
        ByteBuffer memory = ByteBuffer.allocateDirect(8);
        MemoryRegion region = right.expose(memory);
        // More than the left side keeps, so that it reads the description only after the end.
        int count = 20;
        for (int i = 0; i < count; i++) {
            right.succeeds(right.send(ByteBuffer.allocate(10_000)));
        }
        long write = left.write(ByteBuffer.allocate(8).putLong(0, 7), region, 0);
        Await.until("the write lands", () -> memory.getLong(0) != 0);
        right.succeeds(right.send(right.peer, new byte[] {42}));
        right.endpoint.close();
        left.event(Event.PeerDown.class);
        left.outcome(write);
        for (int i = 0; i < count; i++) {
            left.received(10_000);
        }
        assertThat(left.received(1)).containsExactly(42);
    }

    @Test
    void aConnectedEndpointRegistersAllocatedMemoryOnce() {
        open(hints(CONNECTED));
        ByteBuffer from = left.allocate(LARGE);
        ByteBuffer to = right.allocate(LARGE);
        long before = DeviceModel.read("registrations");
        for (int i = 0; i < 3; i++) {
            move(from, to);
        }
        assertThat(DeviceModel.read("registrations")).isEqualTo(before + 2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"2", "3", "32"})
    void creditsKeepAReceiveReadyForEveryPacket(String slots) {
        Hints hints = hints(RELIABLE_DATAGRAM)
                .withSetting(provider + ".slots", slots)
                .withSetting("unexpected.peer.limit", "128k");
        open(hints);
        moveOneByte();
        long before = DeviceModel.read("not_ready");
        int count = 200;
        ByteBuffer message = ByteBuffer.allocate(10_000);
        for (int i = 0; i < count; i++) {
            left.send(message);
            right.send(message);
        }
        // One side takes all while the other takes nothing, so credits have to pass a stalled channel.
        for (int i = 0; i < count; i++) {
            right.receive(ByteBuffer.allocate(message.capacity()));
        }
        left.done(count);
        for (int i = 0; i < count; i++) {
            left.receive(ByteBuffer.allocate(message.capacity()));
        }
        left.done(count);
        right.done(2 * count);
        assertThat(right.counter("verbs.credit.waits")).isPositive();
        assertThat(DeviceModel.read("not_ready")).isEqualTo(before);
    }

    @Test
    void aRawSendIsRepeatedUntilItsReceiveIsPosted() {
        open(hints(CONNECTED));
        long before = DeviceModel.read("not_ready");
        left.send(ByteBuffer.allocate(8).putLong(0, 7));
        CompletionQueue sent = left.endpoint.completions();
        Await.until("the send is refused", () -> {
            sent.poll(sent.newBatch(1));
            return DeviceModel.read("not_ready") != before;
        });
        ByteBuffer target = ByteBuffer.allocate(8);
        right.receive(target);
        right.done();
        assertThat(target.getLong(0)).isEqualTo(7);
    }

    @Test
    void aReceiveThatIsLongerThanAnyMessageTakesOne() {
        open(hints(CONNECTED));
        ByteBuffer part = ByteBuffer.allocate((1 << 30) / Operation.MAX_SEGMENTS + 1);
        Operation receive = new Operation().receive(Endpoint.ANY_PEER);
        for (int i = 0; i < Operation.MAX_SEGMENTS; i++) {
            receive.buffer(part, 0, part.capacity());
        }
        assertThat(right.endpoint.post(receive)).isTrue();
        left.send(ByteBuffer.allocate(8).putLong(0, 7));
        right.done();
        assertThat(part.getLong(0)).isEqualTo(7);
    }

    @Test
    void tooLittleLockedMemoryForAChannelIsNamedWithItsCure() {
        open(hints(RELIABLE_DATAGRAM));
        DeviceModel.weft_model_limit_locked_memory(64 * 1024);
        left.send(ByteBuffer.allocate(1));
        Done error = left.failed();
        assertThat(error.code()).isEqualTo(ErrorCode.LIMIT);
        assertThat(error.cause()).contains("locked-memory limit", "ulimit -l");
    }

    @Test
    void aLargeMessageThatCannotBeRegisteredIsCopied() {
        open(hints(RELIABLE_DATAGRAM));
        moveOneByte();
        for (long room : new long[] {0, LARGE}) {
            DeviceModel.weft_model_limit_locked_memory(room);
            move(ByteBuffer.allocateDirect(LARGE), ByteBuffer.allocateDirect(LARGE));
        }
        assertThat(right.counter("verbs.read.messages")).isZero();
    }

    @Test
    void aRawOperationThatCannotBeRegisteredFailsAlone() {
        open(hints(CONNECTED));
        DeviceModel.weft_model_limit_locked_memory(LARGE / 2);
        left.send(ByteBuffer.allocate(LARGE));
        assertThat(left.failed().code()).isEqualTo(ErrorCode.LIMIT);
        moveOneByte();
    }

    @Test
    void aRefusedWriteHasItsOwnCauseAndTheTargetHearsOfTheEnd() {
        open(hints(CONNECTED));
        MemoryRegion region = right.own(right.domain.register(right.allocate(8), 0, 8, Access.REMOTE_READ));
        left.endpoint.write(ByteBuffer.allocate(8), 0, 8, left.peer, region.address(), region.key(), 1);
        assertThat(left.failed().code()).isEqualTo(ErrorCode.ACCESS_DENIED);
        assertThat(right.event(Event.Disconnected.class).failure().code()).isEqualTo(ErrorCode.DISCONNECTED);
    }

    @Test
    void aHostThatVanishesIsNoticedWithNoTraffic() {
        open(hints(CONNECTED).withSetting("peer.timeout", "300ms"));
        DeviceModel.weft_model_unplug();
        assertThat(List.of(left.event(Event.Disconnected.class), right.event(Event.Disconnected.class)))
                .anyMatch(end -> end.failure().message().contains("stopped answering"));
    }

    @ParameterizedTest
    @EnumSource(names = {"CONNECTED", "DATAGRAM"})
    void aFatalEventOfTheDeviceFailsWhatIsPending(EndpointType type) {
        open(hints(type));
        left.receive(ByteBuffer.allocate(8));
        right.receive(ByteBuffer.allocate(8));
        DeviceModel.weft_model_fail_device();
        assertThat(List.of(left.failed(), right.failed()))
                .anyMatch(error -> error.cause().contains("the RDMA device has failed"));
    }

    @Test
    void anEndpointWithNoAddressTurnsOtherHostsAway() {
        open(hints(RELIABLE_DATAGRAM));
        left.open(EndpointOptions.defaults().withLocal(Address.parse("verbs://203.0.113.2:0")));
        left.meet(right.address()).send(ByteBuffer.allocate(1));
        assertThat(left.failed().cause()).contains("its own host alone");

        right.open(EndpointOptions.defaults().withLocal(Address.parse("verbs://203.0.113.1:0")));
        left.meet(right.address());
        moveOneByte();
    }

    @Test
    void anAddressThatIsNotThePortsIsRefused() {
        try (Domain domain = Weft.registry().openDomain(hints(RELIABLE_DATAGRAM))) {
            EndpointOptions elsewhere = EndpointOptions.defaults().withLocal(Address.parse("verbs://203.0.113.9:0"));
            assertThatThrownBy(() -> domain.openEndpoint(elsewhere))
                    .hasMessageContaining("203.0.113.9 is no address of model0, which has 203.0.113.1");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"RELIABLE_DATAGRAM", "CONNECTED", "DATAGRAM"})
    void messagesAllocateNothing(EndpointType type) {
        open(hints(type));
        ByteBuffer from = left.allocate(1000);
        ByteBuffer to = right.allocate(1000);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Completions batch = left.endpoint.completions().newBatch(256);
        int rounds = 100;
        int burst = 32;
        Await.until("the pools are warm", () -> {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int round = 0; round < rounds; round++) {
                for (int i = 0; i < burst; i++) {
                    right.endpoint.receive(to, 0, 1000, Endpoint.ANY_PEER, 0);
                    left.endpoint.send(from, 0, i % 2 == 0 ? 8 : 1000, left.peer, 0);
                }
                for (int done = 0; done < 2 * burst; LockSupport.parkNanos(50_000)) {
                    done += left.endpoint.completions().poll(batch)
                            + right.endpoint.completions().poll(batch);
                }
            }
            // The smallest object has 16 bytes.
            return threads.getCurrentThreadAllocatedBytes() - before < 4L * rounds * burst;
        });
    }
}
