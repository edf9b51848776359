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
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the kit does not know of RDMA, on the device model. */
@ParameterizedClass
@ValueSource(strings = {"verbs", "mlx5"})
@Timeout(300)
record DeviceTest(String provider) {
    private static final int LARGE = 1 << 20;

    private Hints hints(EndpointType type) {
        return Hints.any().withProvider(provider).withType(type);
    }

    @AfterEach
    void resetTheModel() {
        DeviceModel.weft_model_limit_locked_memory(-1);
        DeviceModel.weft_model_reuse_numbers(0);
    }

    @ParameterizedTest
    @CsvSource({"model0, 300", "basic0, 0"})
    void messagesFromAnAllocationCostNoRegistration(String device, int read) throws Exception {
        try (Two two = new Two(hints(RELIABLE_DATAGRAM).withDevice(device))) {
            ByteBuffer from = two.left.allocate(LARGE / 4);
            ByteBuffer to = two.right.allocate(LARGE / 4);
            long before = 0;
            // Past the 256 keys of a window.
            for (int i = 0; i < 300; i++) {
                before = i == 100 ? DeviceModel.read("registrations") : before;
                two.move(from, to);
            }
            // A channel's packets may grow once more, from 16 to 32.
            assertThat(DeviceModel.read("registrations") - before).isLessThanOrEqualTo(read > 0 ? 0 : 1);
            assertThat(two.right.counter("verbs.read.messages")).isEqualTo(read);
        }
    }

    @Test
    void onlyTheBytesOfAMessageAreExposedAndOnlyUntilItsSendCompletes() throws Exception {
        try (Two two = new Two(provider, RELIABLE_DATAGRAM)) {
            int count = 100;
            int length = 200_000;
            ByteBuffer from = Bytes.filled(two.left.allocate(4 * LARGE), 1).slice(77, length);
            for (int i = 0; i < count; i++) {
                two.left.send(from);
            }
            Await.until("all are bound", () -> DeviceModel.weft_model_exposed_bytes() >= (long) count * length);
            assertThat(DeviceModel.weft_model_exposed_bytes()).isEqualTo((long) count * length);
            ByteBuffer to = two.right.allocate(length);
            for (int left = count - 1; left >= 0; left--) {
                // A receive on the heap asks for packets.
                two.right.receive(left % 2 == 0 ? to : ByteBuffer.allocate(length));
                two.left.done();
                assertThat(DeviceModel.weft_model_exposed_bytes()).isEqualTo((long) left * length);
            }
            two.right.done(count);
            assertThat(to).isEqualTo(from);
        }
    }

    @Test
    void aThousandPeersLockLittleMemoryAndLeaveFewQueuesToPoll() throws Exception {
        int count = 1000;
        long queues = DeviceModel.weft_model_completion_queues();
        long before = DeviceModel.read("locked_memory");
        try (Two two = new Two(provider, RELIABLE_DATAGRAM)) {
            for (int i = 0; i < count; i++) {
                two.left.open(EndpointOptions.defaults());
                two.left.meet(two.right.address());
                two.moveOneByte();
            }
            assertThat(two.right.endpoint.peers()).hasSize(count);
            // Each of the two domains has that many channels.
            long each = (DeviceModel.read("locked_memory") - before) / 2;
            System.out.println(count + " peers lock " + (each >> 10) + " KiB");
            assertThat(each).isLessThan(64 << 20);
            assertThat((DeviceModel.weft_model_completion_queues() - queues) / 2)
                    .isBetween(1L, 8L);
        }
    }

    @Test
    void sharedReceivesOutlastThePeersThatStallOrLeave() throws Exception {
        Hints few = hints(RELIABLE_DATAGRAM)
                .withSetting(provider + ".shared.packets", "4")
                .withSetting("unexpected.peer.limit", "128k");
        try (Two two = new Two(few)) {
            for (int i = 0; i < 40; i++) {
                two.left.post(new Operation().send(two.left.peer).tag(1).silent(), ByteBuffer.allocate(10_000));
            }
            try (Station other = new Station(few)) {
                for (int round = 0; round < 20; round++) {
                    other.meet(two.right.address()).ping(two.right);
                    other.endpoint.addresses().remove(other.peer);
                    two.right.event(Event.PeerDown.class);
                }
            }
            for (int i = 0; i < 40; i++) {
                two.right.post(new Operation().receive(Endpoint.ANY_PEER).tag(1), ByteBuffer.allocate(10_000));
            }
            two.right.done(40);
        }
    }

    @Test
    void anAccessWhoseRefusalIsLostStillFailsAlone() throws Exception {
        DeviceModel.weft_model_lose_refusals(1);
        try (Two two = new Two(provider, RELIABLE_DATAGRAM)) {
            MemoryRegion region = two.right.expose(ByteBuffer.allocateDirect(8));
            two.writeUntilTheCardDoes(region);
            Operation late = new Operation().read(two.left.peer).remote(region.remote(), 0, 8);
            region.close();
            two.left.fails(two.left.post(late, ByteBuffer.allocate(8)), ErrorCode.ACCESS_DENIED);
            two.left.ping(two.right);
        } finally {
            DeviceModel.weft_model_lose_refusals(0);
        }
    }

    @Test
    void theCardsDoReadsAndWritesOfDirectMemory() throws Exception {
        try (Two two = new Two(provider, RELIABLE_DATAGRAM)) {
            ByteBuffer memory = ByteBuffer.allocateDirect(LARGE);
            MemoryRegion region = two.right.expose(memory);
            two.writeUntilTheCardDoes(region);
            long packets = two.left.counter("verbs.packets");
            ByteBuffer from = Bytes.filled(two.left.allocate(LARGE), 5);
            ByteBuffer copy = two.left.allocate(LARGE);
            two.left.write(from, region, 0);
            two.left.read(copy, region, 0);
            two.left.write(ByteBuffer.allocate(8), region, 0);
            two.left.done(3);
            assertThat(copy).isEqualTo(from);
            assertThat(memory.getLong(0)).isZero();
            assertThat(two.left.counter("verbs.packets")).isEqualTo(packets);
            assertThat(two.left.counter("verbs.card.accesses")).isGreaterThan(3);
        }
    }

    @Test
    void anAccessThatTheCardRefusesFailsAlone() throws Exception {
        try (Two two = new Two(provider, RELIABLE_DATAGRAM)) {
            ByteBuffer memory = ByteBuffer.allocateDirect(16);
            MemoryRegion kept = two.right.expose(memory);
            for (long round = 1; round <= 3; round++) {
                MemoryRegion closed = two.right.expose(ByteBuffer.allocateDirect(8));
                two.writeUntilTheCardDoes(kept);
                two.writeUntilTheCardDoes(closed);
                closed.close();
                long first = two.left.write(ByteBuffer.allocate(8).putLong(0, round), kept, 0);
                long refused = two.left.write(ByteBuffer.allocate(8), closed, 0);
                long last = two.left.write(ByteBuffer.allocate(8).putLong(0, round), kept, 8);
                two.left.succeeds(first);
                two.left.fails(refused, ErrorCode.ACCESS_DENIED);
                two.left.succeeds(last);
                assertThat(List.of(memory.getLong(0), memory.getLong(8))).containsOnly(round);
                two.moveOneByte();
            }
        }
    }

    @Test
    void aClosedRegionsKeyReachesNoRegionThatHasItsCardsKeyNow() throws Exception {
        DeviceModel.weft_model_reuse_numbers(1);
        try (Two two = new Two(provider, RELIABLE_DATAGRAM)) {
            ByteBuffer memory = ByteBuffer.allocateDirect(8);
            MemoryRegion first = two.right.expose(memory);
            two.writeUntilTheCardDoes(first);
            Operation late = new Operation().write(two.left.peer).remote(first.remote(), 0, 8);
            first.close();
            two.writeUntilTheCardDoes(two.right.expose(memory));
            two.left.fails(two.left.post(late, ByteBuffer.allocate(8).putLong(0, 7)), ErrorCode.ACCESS_DENIED);
            assertThat(memory.getLong(0)).isZero();
        }
    }

    @Test
    void theCardWritesAgainAfterARefusalThoughItsQueuePairHasTheOldNumber() throws Exception {
        DeviceModel.weft_model_reuse_numbers(1);
        try (Two two = new Two(provider, RELIABLE_DATAGRAM)) {
            MemoryRegion closed = two.right.expose(ByteBuffer.allocateDirect(8));
            two.writeUntilTheCardDoes(closed);
            closed.close();
            two.left.fails(two.left.write(ByteBuffer.allocate(8), closed, 0), ErrorCode.ACCESS_DENIED);
            two.writeUntilTheCardDoes(two.right.expose(ByteBuffer.allocateDirect(8)));
        }
    }

    @Test
    void aMessageBehindARegionsDescriptionOutlivesItsSender() throws Exception {
        try (Two two = new Two(hints(RELIABLE_DATAGRAM).withSetting("unexpected.peer.limit", "128k"))) {
            two.moveOneByte();
            ByteBuffer memory = ByteBuffer.allocateDirect(8);
            MemoryRegion region = two.right.expose(memory);
            // More than the left side keeps, so that it reads the description only after the end.
            int count = 20;
            for (int i = 0; i < count; i++) {
                two.right.succeeds(two.right.send(ByteBuffer.allocate(10_000)));
            }
            long write = two.left.write(ByteBuffer.allocate(8).putLong(0, 7), region, 0);
            Await.until("the write lands", () -> memory.getLong(0) != 0);
            two.right.succeeds(two.right.send(two.right.peer, new byte[] {42}));
            two.right.endpoint.close();
            two.left.event(Event.PeerDown.class);
            two.left.outcome(write);
            for (int i = 0; i < count; i++) {
                two.left.received(10_000);
            }
            assertThat(two.left.received(1)).containsExactly(42);
        }
    }

    @Test
    void aConnectedEndpointRegistersAllocatedMemoryOnce() throws Exception {
        try (Two two = new Two(provider, CONNECTED)) {
            ByteBuffer from = two.left.allocate(LARGE);
            ByteBuffer to = two.right.allocate(LARGE);
            long before = DeviceModel.read("registrations");
            for (int i = 0; i < 3; i++) {
                two.move(from, to);
            }
            assertThat(DeviceModel.read("registrations")).isEqualTo(before + 2);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"2", "3", "32"})
    void creditsKeepAReceiveReadyForEveryPacket(String slots) throws Exception {
        Hints hints = hints(RELIABLE_DATAGRAM)
                .withSetting(provider + ".slots", slots)
                .withSetting("unexpected.peer.limit", "128k");
        try (Two two = new Two(hints)) {
            two.moveOneByte();
            long before = DeviceModel.read("not_ready");
            int count = 200;
            ByteBuffer message = ByteBuffer.allocate(10_000);
            for (int i = 0; i < count; i++) {
                two.left.send(message);
                two.right.send(message);
            }
            // One side takes all while the other takes nothing, so credits have to pass a stalled channel.
            for (int i = 0; i < count; i++) {
                two.right.receive(ByteBuffer.allocate(message.capacity()));
            }
            two.left.done(count);
            for (int i = 0; i < count; i++) {
                two.left.receive(ByteBuffer.allocate(message.capacity()));
            }
            two.left.done(count);
            two.right.done(2 * count);
            assertThat(two.right.counter("verbs.credit.waits")).isPositive();
            assertThat(DeviceModel.read("not_ready")).isEqualTo(before);
        }
    }

    @Test
    void aRawSendIsRepeatedUntilItsReceiveIsPosted() throws Exception {
        try (Two two = new Two(provider, CONNECTED)) {
            long before = DeviceModel.read("not_ready");
            two.left.send(ByteBuffer.allocate(8).putLong(0, 7));
            CompletionQueue sent = two.left.endpoint.completions();
            Await.until("the send is refused", () -> {
                sent.poll(sent.newBatch(1));
                return DeviceModel.read("not_ready") != before;
            });
            ByteBuffer target = ByteBuffer.allocate(8);
            two.right.receive(target);
            two.right.done();
            assertThat(target.getLong(0)).isEqualTo(7);
        }
    }

    @Test
    void aReceiveThatIsLongerThanAnyMessageTakesOne() throws Exception {
        try (Two two = new Two(provider, CONNECTED)) {
            ByteBuffer part = ByteBuffer.allocate((1 << 30) / Operation.MAX_SEGMENTS + 1);
            Operation receive = new Operation().receive(Endpoint.ANY_PEER);
            for (int i = 0; i < Operation.MAX_SEGMENTS; i++) {
                receive.buffer(part, 0, part.capacity());
            }
            assertThat(two.right.endpoint.post(receive)).isTrue();
            two.left.send(ByteBuffer.allocate(8).putLong(0, 7));
            two.right.done();
            assertThat(part.getLong(0)).isEqualTo(7);
        }
    }

    @Test
    void tooLittleLockedMemoryForAChannelIsNamedWithItsCure() throws Exception {
        try (Two two = new Two(provider, RELIABLE_DATAGRAM)) {
            DeviceModel.weft_model_limit_locked_memory(64 * 1024);
            two.left.send(ByteBuffer.allocate(1));
            Done error = two.left.failed();
            assertThat(error.code()).isEqualTo(ErrorCode.LIMIT);
            assertThat(error.cause()).contains("locked-memory limit", "ulimit -l");
        }
    }

    @Test
    void aLargeMessageThatCannotBeRegisteredIsCopied() throws Exception {
        try (Two two = new Two(provider, RELIABLE_DATAGRAM)) {
            two.moveOneByte();
            for (long room : new long[] {0, LARGE}) {
                DeviceModel.weft_model_limit_locked_memory(room);
                two.move(ByteBuffer.allocateDirect(LARGE), ByteBuffer.allocateDirect(LARGE));
            }
            assertThat(two.right.counter("verbs.read.messages")).isZero();
        }
    }

    @Test
    void aRawOperationThatCannotBeRegisteredFailsAlone() throws Exception {
        try (Two two = new Two(provider, CONNECTED)) {
            DeviceModel.weft_model_limit_locked_memory(LARGE / 2);
            two.left.send(ByteBuffer.allocate(LARGE));
            assertThat(two.left.failed().code()).isEqualTo(ErrorCode.LIMIT);
            two.moveOneByte();
        }
    }

    @Test
    void aRefusedWriteHasItsOwnCauseAndTheTargetHearsOfTheEnd() throws Exception {
        try (Two two = new Two(provider, CONNECTED)) {
            MemoryRegion region =
                    two.right.own(two.right.domain.register(two.right.allocate(8), 0, 8, Access.REMOTE_READ));
            two.left.endpoint.write(ByteBuffer.allocate(8), 0, 8, two.left.peer, region.address(), region.key(), 1);
            assertThat(two.left.failed().code()).isEqualTo(ErrorCode.ACCESS_DENIED);
            assertThat(two.right.event(Event.Disconnected.class).failure().code())
                    .isEqualTo(ErrorCode.DISCONNECTED);
        }
    }

    @Test
    void aHostThatVanishesIsNoticedWithNoTraffic() throws Exception {
        try (Two two = new Two(hints(CONNECTED).withSetting("peer.timeout", "300ms"))) {
            DeviceModel.weft_model_unplug();
            assertThat(List.of(two.left.event(Event.Disconnected.class), two.right.event(Event.Disconnected.class)))
                    .anyMatch(end -> end.failure().message().contains("stopped answering"));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CONNECTED", "DATAGRAM"})
    void aFatalEventOfTheDeviceFailsWhatIsPending(EndpointType type) throws Exception {
        try (Two two = new Two(provider, type)) {
            two.left.receive(ByteBuffer.allocate(8));
            two.right.receive(ByteBuffer.allocate(8));
            DeviceModel.weft_model_fail_device();
            assertThat(List.of(two.left.failed(), two.right.failed()))
                    .anyMatch(error -> error.cause().contains("the RDMA device has failed"));
        }
    }

    @Test
    void anEndpointWithNoAddressTurnsOtherHostsAway() throws Exception {
        try (Two two = new Two(provider, RELIABLE_DATAGRAM)) {
            two.left.open(EndpointOptions.defaults().withLocal(Address.parse("verbs://203.0.113.2:0")));
            two.left.meet(two.right.address()).send(ByteBuffer.allocate(1));
            assertThat(two.left.failed().cause()).contains("its own host alone");

            two.right.open(EndpointOptions.defaults().withLocal(Address.parse("verbs://203.0.113.1:0")));
            two.left.meet(two.right.address());
            two.moveOneByte();
        }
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
    void messagesAllocateNothing(EndpointType type) throws Exception {
        try (Two two = new Two(provider, type)) {
            ByteBuffer from = two.left.allocate(1000);
            ByteBuffer to = two.right.allocate(1000);
            ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            Completions batch = two.left.endpoint.completions().newBatch(256);
            int rounds = 100;
            int burst = 32;
            Await.until("the pools are warm", () -> {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int round = 0; round < rounds; round++) {
                    for (int i = 0; i < burst; i++) {
                        two.right.endpoint.receive(to, 0, 1000, Endpoint.ANY_PEER, 0);
                        two.left.endpoint.send(from, 0, i % 2 == 0 ? 8 : 1000, two.left.peer, 0);
                    }
                    for (int done = 0; done < 2 * burst; LockSupport.parkNanos(50_000)) {
                        done += two.left.endpoint.completions().poll(batch)
                                + two.right.endpoint.completions().poll(batch);
                    }
                }
                // The smallest object has 16 bytes.
                return threads.getCurrentThreadAllocatedBytes() - before < 4L * rounds * burst;
            });
        }
    }
}
