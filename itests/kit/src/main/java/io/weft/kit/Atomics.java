package io.weft.kit;

import static io.weft.api.Capability.ATOMICS;
import static io.weft.api.EndpointType.RELIABLE_DATAGRAM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.weft.api.Access;
import io.weft.api.AtomicOp;
import io.weft.api.CompletionFlags;
import io.weft.api.Datatype;
import io.weft.api.ErrorCode;
import io.weft.api.Operation;
import io.weft.api.RegionOptions;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Atomic operations on a peer's region. */
final class Atomics extends Chapter {
    private static final int ELEMENTS = 24;
    private static final int SLOT = ELEMENTS * Long.BYTES;

    /** One operation on a slot of its own. */
    private record Trial(AtomicOp op, Datatype type, boolean fetch) {}

    @Check(needs = ATOMICS)
    void everyOperationOnEveryType(Memory memory) {
        List<Trial> trials = trials();
        SplittableRandom random = new SplittableRandom(seed + memory.ordinal());
        byte[] before = new byte[trials.size() * SLOT];
        List<long[]> targets = new ArrayList<>();
        for (Trial trial : trials) {
            long[] elements = samples(trial.type(), random);
            byte[] bytes = AtomicModel.encode(trial.type(), elements);
            System.arraycopy(bytes, 0, before, targets.size() * SLOT, bytes.length);
            targets.add(elements);
        }
        Remote region = far.call(n -> {
            Remote remote = n.expose(memory, before.length);
            n.exposed.put(before);
            return remote;
        });
        Block local = near.block(memory, 3 * before.length);
        List<Consumer<byte[]>> verdicts = new ArrayList<>();
        for (int i = 0; i < trials.size(); i++) {
            verdicts.add(
                    start(trials.get(i), targets.get(i), region, i * SLOT, local.part(3 * i * SLOT, 3 * SLOT), random));
        }
        Block after = near.block(before.length);
        near.complete(near.reading(after, region).fence());
        byte[] bytes = after.bytes();
        verdicts.forEach(verdict -> verdict.accept(bytes));
        far.run(n -> n.exposed.assertAlone());
    }

    private static List<Trial> trials() {
        List<Trial> trials = new ArrayList<>();
        for (Datatype type : Datatype.values()) {
            for (AtomicOp op : AtomicOp.values()) {
                if (op.supports(type)) {
                    trials.add(new Trial(op, type, true));
                    if (!op.compares() && op != AtomicOp.READ) {
                        trials.add(new Trial(op, type, false));
                    }
                }
            }
        }
        return trials;
    }

    private long[] samples(Datatype type, SplittableRandom random) {
        long[] elements = new long[Math.min(ELEMENTS, near.limits().atomicSize() / type.size())];
        Arrays.setAll(elements, i -> AtomicModel.sample(type, random));
        return elements;
    }

    /** Posts a trial, and returns what judges it by the region's bytes afterwards. */
    private Consumer<byte[]> start(
            Trial trial, long[] targets, Remote region, int at, Block local, SplittableRandom random) {
        Datatype type = trial.type();
        int bytes = targets.length * type.size();
        long[] operands = samples(type, random);
        long[] comparands = samples(type, random);
        long[] expected = new long[targets.length];
        Arrays.setAll(expected, i -> AtomicModel.apply(trial.op(), type, targets[i], operands[i], comparands[i]));

        Operation operation = region.part(at, bytes).addTo(near.op.atomic(near.peer, trial.op(), type));
        if (trial.op() != AtomicOp.READ) {
            local.part(0, bytes).put(AtomicModel.encode(type, operands)).addTo(operation);
        }
        if (trial.op().compares()) {
            Block block = local.part(SLOT, bytes).put(AtomicModel.encode(type, comparands));
            operation.compare(block.buffer(), block.offset());
        }
        Block old = local.part(2 * SLOT, bytes);
        if (trial.fetch()) {
            old.resultOf(operation);
        }
        long context = near.post(operation);
        boolean onDevice = (type == Datatype.INT64 || type == Datatype.UINT64)
                && List.of(AtomicOp.SUM, AtomicOp.READ, AtomicOp.SWAP_IF_EQUAL).contains(trial.op());
        if (!onDevice && near.deviates(Deviation.DEVICE_ATOMICS)) {
            return after -> {
                near.failed(context, ErrorCode.UNSUPPORTED);
                assertThat(Arrays.copyOfRange(after, at, at + bytes)).isEqualTo(AtomicModel.encode(type, targets));
            };
        }
        return after -> {
            int direction = trial.fetch() ? CompletionFlags.READ : CompletionFlags.WRITE;
            near.ok(context).assertFlags(CompletionFlags.ATOMIC | direction);
            assertThat(Arrays.copyOfRange(after, at, at + SLOT))
                    .as("target after %s", trial)
                    .isEqualTo(Arrays.copyOf(AtomicModel.encode(type, expected), SLOT));
            if (trial.fetch()) {
                assertThat(old.bytes()).as("fetched by %s", trial).isEqualTo(AtomicModel.encode(type, targets));
            }
        };
    }

    @Check(needs = ATOMICS)
    void theLargestOperationWorks() {
        if (near.deviates(Deviation.DEVICE_ATOMICS)) {
            assertThat(near.limits().atomicSize()).as("one element").isEqualTo(Long.BYTES);
            abort("the device takes one element at a time");
        }
        int size = near.limits().atomicSize() & -Long.BYTES;
        Remote remote = far.call(n -> n.expose(Memory.DIRECT, size));
        Block old = near.block(size);
        for (int seed : new int[] {1, 2}) {
            Operation write =
                    near.block(size).fill(seed).addTo(near.op.atomic(near.peer, AtomicOp.WRITE, Datatype.UINT64));
            near.complete(old.resultOf(remote.addTo(write)));
        }
        old.assertHoldsAlone(1);
    }

    @Check(on = RELIABLE_DATAGRAM, needs = ATOMICS)
    void racingInitiatorsEachGetTheirOwnTickets() {
        int each = 300;
        for (Memory memory : List.of(Memory.HEAP, Memory.ALLOCATED)) {
            Remote remote = near.expose(memory, 8);
            near.exposed.put(new byte[8]);
            Node third = stranger(near.address());
            Background<long[]> here = new Background<>(() -> drawTickets(third, remote, each));
            long[] there = far.call(n -> drawTickets(n, remote, each));
            LongStream drawn = LongStream.concat(LongStream.of(here.join()), LongStream.of(there));
            assertThat(drawn.sorted().toArray())
                    .isEqualTo(LongStream.range(0, 2L * each).toArray());
        }
    }

    private static long[] drawTickets(Node node, Remote remote, int count) {
        ByteBuffer tickets = ByteBuffer.allocateDirect(count * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < count; i++) {
            node.post(node.adding(remote).result(tickets, i * Long.BYTES));
        }
        node.settle();
        long[] drawn = new long[count];
        tickets.asLongBuffer().get(drawn);
        return drawn;
    }

    @Check(needs = ATOMICS)
    void misuseThrowsAndPostsNothing() {
        Remote remote = far.call(n -> n.expose(Memory.DIRECT, 8));
        Block block = near.block(8);
        Operation op = near.op;
        long peer = near.peer;
        List<Supplier<Operation>> wrong = List.of(
                () -> remote.addTo(block.addTo(op.atomic(peer, AtomicOp.BITWISE_OR, Datatype.DOUBLE))),
                () -> remote.addTo(block.addTo(op.atomic(peer, AtomicOp.SWAP_IF_EQUAL, Datatype.INT64))),
                () -> remote.addTo(op.atomic(peer, AtomicOp.READ, Datatype.INT64)),
                () -> remote.part(0, 6).addTo(block.part(0, 6).addTo(op.atomic(peer, AtomicOp.SUM, Datatype.INT32))));
        wrong.forEach(operation -> assertMisuse(() -> near.endpoint.post(operation.get())));
        exchange();
        far.run(n -> n.exposed.assertBlank());
    }

    @Check(needs = ATOMICS)
    void injectedOperandsMeetSeveralRanges() {
        int ranges = Math.min(near.limits().remoteSegments(), near.limits().atomicSize() / Long.BYTES);
        Remote region = far.call(n -> n.expose(Memory.DIRECT, ranges * 16));
        Block operands = near.block(ranges * 8).fill(1);
        boolean swaps = near.deviates(Deviation.DEVICE_ATOMICS);
        Operation write = operands.addTo(
                near.op.atomic(near.peer, swaps ? AtomicOp.SWAP_IF_EQUAL : AtomicOp.WRITE, Datatype.INT64));
        if (swaps) {
            near.block(8).resultOf(write.compare(near.block(8).buffer(), Block.GUARD));
        }
        IntStream.range(0, ranges).forEach(i -> region.part(i * 16, 8).addTo(write));
        near.post(write.inject());
        operands.fill(2);
        Block after = near.block(ranges * 16);
        near.complete(near.reading(after, region).fence());
        for (int i = 0; i < ranges; i++) {
            after.part(i * 16, 8).assertHolds(1, i * 8);
            after.part(i * 16 + 8, 8).assertBlank();
        }
    }

    @Check(needs = ATOMICS)
    void oneThatDoesNotFetchNeedsOnlyTheRightToWrite() {
        Remote remote = far.call(n -> n.expose(Memory.DIRECT, 8, RegionOptions.allowing(Access.REMOTE_WRITE)));
        if (near.deviates(Deviation.DEVICE_ATOMICS)) {
            near.failed(near.post(near.adding(remote)), ErrorCode.ACCESS_DENIED);
            far.run(n -> n.exposed.assertBlank());
            return;
        }
        Block operand = near.block(8).fill(1);
        near.complete(remote.addTo(operand.addTo(near.op.atomic(near.peer, AtomicOp.WRITE, Datatype.INT64))));
        exchange();
        far.run(n -> n.exposed.assertHolds(1));
    }
}
