package io.weft.kit;

import static io.weft.api.Capability.COMPLETION_LEVELS;
import static io.weft.api.Capability.REGION_KEYS;
import static io.weft.api.Capability.REMOTE_DATA;
import static io.weft.api.Capability.RMA;
import static io.weft.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Access;
import io.weft.api.CompletionFlags;
import io.weft.api.CompletionLevel;
import io.weft.api.Endpoint;
import io.weft.api.ErrorCode;
import io.weft.api.MemoryRegion;
import io.weft.api.Operation;
import io.weft.api.RegionOptions;
import io.weft.testing.Done;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Future;

/** Reads and writes of a peer's region. */
final class RemoteMemory extends Chapter {
    @Check(needs = RMA)
    void everySizeIsWrittenAndRead(Memory memory) {
        everySize(memory, memory, sizes());
    }

    @Check(needs = RMA)
    void theTwoSidesMayUseDifferentMemory() {
        everySize(Memory.HEAP, Memory.ALLOCATED, fewSizes());
        everySize(Memory.ALLOCATED, Memory.HEAP, fewSizes());
    }

    /** The sizes ascend, so each write covers the one before. */
    private void everySize(Memory local, Memory target, int[] sizes) {
        Remote region = far.call(n -> n.expose(target, sizes[sizes.length - 1] + 11));
        Endpoint endpoint = near.endpoint;
        for (int size : sizes) {
            Block from = near.block(local, size).fill(size);
            Block to = near.block(local, size);
            long address = region.address() + 5;
            near.retry(() -> endpoint.write(from.buffer(), from.offset(), size, near.peer, address, region.key(), 1));
            near.retry(() -> endpoint.read(to.buffer(), to.offset(), size, near.peer, address, region.key(), 2));
            near.ok(1).assertFlags(CompletionFlags.WRITE).assertLength(size);
            near.ok(2).assertFlags(CompletionFlags.READ).assertLength(size);
            to.assertHoldsAlone(size);
            far.run(n -> {
                n.assertNoMore("completions at the target");
                n.exposed.part(5, size).assertHoldsAlone(size);
            });
        }
    }

    @Check(needs = RMA)
    void aLaterMessageFindsTheDataInPlace() {
        for (Memory memory : Memory.values()) {
            for (int size : fewSizes()) {
                Remote remote = far.call(n -> n.expose(memory, size));
                Future<?> target = far.start(n -> {
                    n.ok(n.expect(1));
                    n.exposed.assertHolds(2);
                });
                near.post(near.writing(near.block(size).fill(1), remote));
                near.post(near.writing(near.block(8).fill(2), remote.part(0, 8)));
                near.post(near.writing(near.block(size - 8).fill(2, 8), remote.part(8, size - 8)));
                near.send(1, 0);
                Side.join(target);
                near.settle();
            }
        }
    }

    @Check(needs = RMA)
    void aReadSeesWhatTheTargetWroteLast() {
        for (Memory memory : Memory.values()) {
            Remote remote = far.call(n -> n.expose(memory, 30_000));
            for (int seed : new int[] {1, 2}) {
                far.run(n -> n.exposed.fill(seed));
                near.read(remote).assertHolds(seed);
            }
        }
    }

    @Check(needs = RMA)
    void vectorsMeetRemoteRanges() {
        int ranges = near.limits().remoteSegments();
        for (int piece : new int[] {50, 40_000}) {
            Remote region = far.call(n -> n.expose(Memory.DIRECT, ranges * (piece + 8)));
            Scatter from = Scatter.blank(near, ranges * piece, near.limits().segments(), seed)
                    .fill(1);
            Scatter to = Scatter.blank(near, ranges * piece, near.limits().segments(), seed + 1);
            for (Operation operation :
                    List.of(from.addTo(new Operation().write(near.peer)), to.addTo(new Operation().read(near.peer)))) {
                // Backwards, so that the ranges cannot be taken for one.
                for (int i = ranges - 1; i >= 0; i--) {
                    region.part(i * (piece + 8), piece).addTo(operation);
                }
                near.complete(operation);
            }
            to.assertHolds(1);
            far.run(n -> {
                n.results.drain();
                for (int i = 0; i < ranges; i++) {
                    int at = (ranges - 1 - i) * (piece + 8);
                    n.exposed.part(at, piece).assertHolds(1, i * piece);
                    n.exposed.part(at + piece, 8).assertBlank();
                }
            });
        }
    }

    @Check(needs = RMA)
    void anInjectedWriteFreesItsBuffer() {
        int size = near.limits().injectSize();
        Remote remote = far.call(n -> n.expose(Memory.DIRECT, size));
        Block block = near.block(size).fill(1);
        near.post(near.writing(block, remote).inject().silent());
        near.complete(near.reading(block.fill(2), remote));
        block.assertHolds(1);
    }

    @Check(needs = {RMA, REMOTE_DATA})
    void aWriteWithDataCompletesAtTheTarget() {
        if (near.deviates(Deviation.RAW_RECEIVES)) {
            near.expect(8);
        }
        for (Memory memory : Memory.values()) {
            for (int size : new int[] {8, 100_000}) {
                Remote remote = near.expose(memory, size);
                far.run(n -> n.post(n.writing(n.block(size).fill(1), remote).data(0x7654_3210)));
                Done done = near.ok(0).assertFlags(CompletionFlags.REMOTE_WRITE | CompletionFlags.REMOTE_DATA);
                assertThat(done.data()).isEqualTo(0x7654_3210);
                near.exposed.assertHolds(1);
            }
        }
    }

    @Check(needs = {RMA, COMPLETION_LEVELS})
    void deliveryMeansTheDataIsInTheRegion() {
        for (int size : fewSizes()) {
            Remote remote = near.expose(Memory.DIRECT, size);
            far.run(n -> n.complete(n.writing(n.block(size).fill(1), remote).completeAt(CompletionLevel.DELIVERY)));
            near.exposed.assertHolds(1);
        }
    }

    @Check(needs = RMA)
    void aFenceWaitsForAllThatCameBefore() {
        int size = 500_000;
        Remote remote = far.call(n -> n.expose(Memory.DIRECT, size));
        far.run(n -> n.exposed.fill(1));
        long context = far.call(n -> n.expect(size));
        // The send's buffer is the read's, so only the fence makes its bytes right.
        Block block = near.block(size);
        long read = near.post(near.reading(block, remote));
        near.post(near.sending(block).fence());
        near.post(near.writing(near.block(size).fill(2), remote));
        assertThat(near.next().assertCode(null).context()).isEqualTo(read);
        far.run(n -> n.received(context, size, 1));
    }

    @Check(needs = {RMA, REGION_KEYS})
    void theApplicationMayChooseKeyAndAddressing() {
        Remote keyed = far.call(n -> {
            RegionOptions options = RegionOptions.allowing(Access.REMOTE_READ).withKey(0x5eed);
            n.expose(Memory.DIRECT, 8, options);
            assertRefused(ErrorCode.IN_USE, () -> n.domain.register(ByteBuffer.allocateDirect(8), 0, 8, options));
            n.last(MemoryRegion.class).close();
            Remote again = n.expose(Memory.DIRECT, 64, options);
            n.exposed.fill(1);
            return again;
        });
        Remote virtual = far.call(n -> {
            RegionOptions options = RegionOptions.allowing(Access.REMOTE_READ).withVirtualAddressing();
            assertMisuse(() -> n.domain.register(ByteBuffer.allocate(8), 0, 8, options));
            Remote region = n.expose(Memory.DIRECT, 64, options);
            n.exposed.fill(1);
            return region;
        });
        assertThat(keyed).isEqualTo(new Remote(0, 64, 0x5eed));
        assertThat(virtual.address()).isNotZero();
        for (Remote region : List.of(keyed, virtual)) {
            near.read(region.part(8, 16)).assertHolds(1, 8);
        }
    }

    @Check(needs = RMA)
    void misuseThrowsAndPostsNothing() {
        Remote remote = far.call(n -> n.expose(Memory.DIRECT, 64));
        Block block = near.block(8);
        assertMisuse(() -> near.endpoint.post(near.writing(block, remote)));
        assertMisuse(() -> near.endpoint.post(block.addTo(near.op.read(near.peer))));
        assertThatThrownBy(() -> near.domain.register(block.buffer(), 8, 1000, Access.REMOTE_READ))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertMisuse(() -> near.domain.register(block.buffer().asReadOnlyBuffer(), 0, 8, Access.REMOTE_WRITE));
        exchange();
    }
}
