package io.weft.provider.gni;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AtomicOp;
import io.weft.api.Datatype;
import io.weft.api.ErrorCode;
import io.weft.api.MemoryRegion;
import io.weft.api.Operation;
import io.weft.api.gni.GniEndpointOps;
import io.weft.api.gni.GniValue;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Which atomics the NIC does, and that the target gets the same results. */
class AtomicsTest extends TwoSides {
    private static final Set<AtomicOp> ON_INTEGERS = EnumSet.of(
            AtomicOp.SUM,
            AtomicOp.BITWISE_OR,
            AtomicOp.BITWISE_AND,
            AtomicOp.BITWISE_XOR,
            AtomicOp.READ,
            AtomicOp.WRITE,
            AtomicOp.SWAP_IF_EQUAL,
            AtomicOp.MASKED_SWAP);
    private static final long[] SAMPLES = {
        0, 1, -1, Long.MIN_VALUE, 0x8000_0000L, 0x4008_0000_4040_0000L, 0xc010_0000_c0a0_0000L, 0x1234_5678_1abc_def0L
    };

    private final ByteBuffer operands = near.memory("heap", 16);
    private final ByteBuffer old = near.memory("heap", 8);

    private static boolean isNative(AtomicOp op, Datatype type) {
        boolean orders = op == AtomicOp.MIN || op == AtomicOp.MAX;
        boolean moves = op == AtomicOp.READ || op == AtomicOp.WRITE;
        return switch (type) {
            case INT32, INT64 -> orders || ON_INTEGERS.contains(op);
            case UINT32, UINT64 -> ON_INTEGERS.contains(op);
            case FLOAT -> orders || moves || op == AtomicOp.SUM;
            case DOUBLE -> orders || moves;
            default -> false;
        };
    }

    private long post(AtomicOp op, Datatype type, MemoryRegion region, int offset, boolean fetches) {
        Operation atomic =
                near.op.atomic(near.peer, op, type).remote(region.address() + offset, type.size(), region.key());
        if (op != AtomicOp.READ) {
            atomic.buffer(operands, 0, type.size());
        }
        if (op.compares()) {
            atomic.compare(operands, 8);
        }
        return near.post(fetches || op.compares() || op == AtomicOp.READ ? atomic.result(old, 0) : atomic);
    }

    @ParameterizedTest
    @EnumSource(names = {"INT16", "INT32", "UINT32", "INT64", "UINT64", "FLOAT", "DOUBLE"})
    void theNicDoesItsAtomicsAsTheTargetWould(Datatype type) {
        near.meet(far);
        List<ByteBuffer> memories = List.of(far.allocate(8), far.memory("heap", 8));
        List<MemoryRegion> regions = memories.stream().map(far::expose).toList();
        for (AtomicOp op :
                Stream.of(AtomicOp.values()).filter(any -> any.supports(type)).toList()) {
            long before = near.counter("amo");
            int rounds = isNative(op, type) ? 24 : 1;
            for (int round = 0; round < rounds; round++) {
                long target = SAMPLES[round % 8];
                operands.putLong(0, SAMPLES[(round + 1 + 2 * (round / 8)) % 8])
                        .putLong(8, SAMPLES[(round + round / 8) % 8]);
                List<List<Long>> results = new ArrayList<>();
                for (int i = 0; i < 2; i++) {
                    memories.get(i).putLong(0, target);
                    old.putLong(0, 0);
                    near.succeeds(post(op, type, regions.get(i), 0, round % 3 != 0));
                    results.add(List.of(memories.get(i).getLong(0), old.getLong(0)));
                }
                assertThat(results.get(0)).as("%s in round %d", op, round).isEqualTo(results.get(1));
            }
            assertThat(near.counter("amo") - before).as("%s by the NIC", op).isEqualTo(isNative(op, type) ? rounds : 0);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "allocated, UINT64, true, 1",
        "allocated, UINT64, false, 1",
        "allocated, UINT32, true, 1",
        "allocated, UINT32, false, 1",
        "heap, UINT64, true, 0",
        "direct, UINT32, false, 0"
    })
    void andXorKeepsSomeBitsAndFlipsOthers(String kind, Datatype type, boolean fetches, int byNic) {
        near.meet(far);
        long target = 0xf0f0_f0f0_f0f0_f0f0L;
        long keep = 0xff00_ff00_ff00_ff00L;
        long flip = 0x3333_3333_3333_3333L;
        long width = type == Datatype.UINT64 ? -1 : 0xffff_ffffL;
        ByteBuffer memory = far.memory(kind, 8).putLong(0, target);
        MemoryRegion region = far.expose(memory);
        operands.putLong(0, keep).putLong(type.size(), flip);

        Operation atomic = GniEndpointOps.andXor(near.op, near.peer, type, operands, 0)
                .remote(region.address(), type.size(), region.key());
        near.succeeds(near.post(fetches ? atomic.result(old, 0) : atomic));

        assertThat(memory.getLong(0)).isEqualTo((((target & keep) ^ flip) & width) | (target & ~width));
        assertThat(old.getLong(0)).isEqualTo(fetches ? target & width : 0);
        assertThat(near.counter("amo")).isEqualTo(byNic);
    }

    @Test
    void anUnalignedElementIsLeftToTheTarget() {
        near.meet(far);
        ByteBuffer memory = far.allocate(16);
        operands.putLong(0, 5);
        near.succeeds(post(AtomicOp.SUM, Datatype.INT64, far.expose(memory), 4, true));
        assertThat(List.of(memory.getLong(4), near.counter("amo"))).containsExactly(5L, 0L);
    }

    @Test
    void aFailedAttemptChangesNothingAndARetriedOneCountsOnce() {
        near.meet(far);
        ByteBuffer memory = far.allocate(8);
        MemoryRegion region = far.expose(memory);
        operands.putLong(0, 1);
        near.ops.set(GniValue.ERR_INJECT_COUNT, 5);
        near.fails(post(AtomicOp.SUM, Datatype.INT64, region, 0, true), ErrorCode.IO);
        near.ops.set(GniValue.ERR_INJECT_COUNT, 4);
        near.succeeds(post(AtomicOp.SUM, Datatype.INT64, region, 0, false));
        assertThat(memory.getLong(0)).isOne();
    }
}
