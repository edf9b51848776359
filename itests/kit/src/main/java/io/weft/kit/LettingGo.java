package io.weft.kit;

import static io.weft.api.Capability.ATOMICS;
import static io.weft.api.Capability.RMA;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Access;
import io.weft.api.AtomicOp;
import io.weft.api.Datatype;
import io.weft.api.MemoryRegion;
import io.weft.api.Operation;
import io.weft.testing.Deadline;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** A buffer whose operation has ended can be collected, while its endpoint stays open. */
final class LettingGo extends Chapter {
    private static final long NANOS_BETWEEN_COLLECTIONS = 150_000_000;
    private static final long CONTEXT = 7;

    private final Map<String, WeakReference<ByteBuffer>> used = new LinkedHashMap<>();

    @Check
    void finishedBuffersAreNotKept() {
        for (int size : fewSizes()) {
            messages(Memory.HEAP, size);
            messages(Memory.DIRECT, size);
            if (near.has(RMA)) {
                accesses(size);
            }
        }
        if (near.has(ATOMICS)) {
            atomic();
        }
        if (near.has(RMA) && !near.subject.deviates(Deviation.DIRECT_REGIONS_ONLY)) {
            region();
        }

        Deadline deadline = new Deadline("the collection of finished buffers");
        try {
            while (!used.isEmpty()) {
                deadline.check();
                LockSupport.parkNanos(NANOS_BETWEEN_COLLECTIONS);
                System.gc();
                used.values().removeIf(buffer -> buffer.refersTo(null));
            }
        } finally {
            assertThat(used.keySet()).as("buffers that are still reachable").isEmpty();
        }
    }

    private Block watched(String use, Memory memory, int size) {
        Block block = near.block(memory, size);
        used.put(use + " of " + size + " bytes, " + memory, new WeakReference<>(block.buffer()));
        return block;
    }

    private void messages(Memory memory, int size) {
        long here = near.expect(watched("receive", memory, size), new Operation().receive(ANY));
        long there = far.call(n -> n.expect(size));
        near.post(watched("send", memory, size).fill(1).addTo(new Operation().send(near.peer)));
        far.run(n -> {
            n.received(there, size, 1);
            n.send(size, 2);
        });
        near.received(here, size, 2);
        settleBoth();
    }

    private void accesses(int size) {
        Remote remote = far.call(n -> n.expose(Memory.DIRECT, size));
        Block source = watched("write", Memory.DIRECT, size);
        near.complete(remote.addTo(source.addTo(new Operation().write(near.peer))));
        Block target = watched("read", Memory.DIRECT, size);
        near.retry(() -> near.endpoint.read(
                target.buffer(), target.offset(), size, near.peer, remote.address(), remote.key(), CONTEXT));
        near.ok(CONTEXT);
    }

    private void atomic() {
        Remote remote = far.call(n -> n.expose(Memory.DIRECT, Long.BYTES));
        Block result = watched("result", Memory.DIRECT, Long.BYTES);
        Operation sum = new Operation().atomic(near.peer, AtomicOp.SUM, Datatype.INT64);
        watched("operand", Memory.DIRECT, Long.BYTES).addTo(result.resultOf(sum));
        near.complete(remote.addTo(sum));
    }

    private void region() {
        int size = 70_000;
        Block memory = watched("region", Memory.DIRECT, size);
        try (MemoryRegion region =
                near.domain.register(memory.buffer(), memory.offset(), size, Access.REMOTE_READ, Access.REMOTE_WRITE)) {
            Remote remote = Remote.of(region);
            far.run(n -> {
                n.complete(n.writing(n.block(size), remote));
                n.read(remote);
            });
        }
    }
}
