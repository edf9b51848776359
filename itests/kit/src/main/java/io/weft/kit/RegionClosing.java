package io.weft.kit;

import static io.weft.api.Capability.ATOMICS;
import static io.weft.api.Capability.RMA;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Access;
import io.weft.api.Endpoint;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.MemoryRegion;
import io.weft.testing.Deadline;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;

/** A region closes amid a stream of accesses, and its owner reuses the buffer at once. */
final class RegionClosing extends Chapter {
    private static final int SIZE = 3 << 20;
    private static final int DEPTH = 4;
    private static final int BEFORE = 1;
    private static final int AFTER = 2;
    private static final Duration PAUSE = Duration.ofMillis(150);

    private record Pending(long context, Block local) {}

    @Check(needs = RMA)
    void noLaterByteIsRead() {
        for (Memory memory : Memory.values()) {
            closesAmid(Verb.READ, memory, false);
        }
    }

    @Check(needs = RMA)
    void noByteIsWrittenLater() {
        for (Memory memory : Memory.values()) {
            closesAmid(Verb.WRITE, memory, false);
        }
    }

    @Check(needs = {RMA, ATOMICS})
    void noAtomicIsAppliedLater() {
        closesAmid(Verb.ATOMIC, Memory.ALLOCATED, false);
    }

    @Check(needs = RMA, needsProcess = true)
    void aPausedPeerReachesNothingWhenItGoesOn() {
        closesAmid(Verb.READ, Memory.ALLOCATED, true);
        closesAmid(Verb.WRITE, Memory.ALLOCATED, true);
    }

    @Check(needs = RMA, on = EndpointType.RELIABLE_DATAGRAM, needsProcess = true)
    void aRegionThatGoesWithItsDomainIsAsSafe() {
        assumeStoppable();
        Endpoint owner = near.own(near.registry.openEndpoint(near.hints));
        Block memory = near.block(SIZE).fill(BEFORE);
        Remote region = Remote.of(owner.domain().register(memory.buffer(), memory.offset(), SIZE, Access.values()));
        String address = owner.address().toString();
        long flowing = near.expect(1);
        Future<?> accesses = far.start(n -> {
            long watcher = n.peer;
            n.meet(address);
            accessUntilRefused(n, Verb.READ, region, watcher);
        });
        near.ok(flowing);
        Future<?> resumed = far.pause(PAUSE);
        owner.close();
        memory.fill(AFTER);
        Side.join(resumed);
        Side.join(accesses);
    }

    private void assumeStoppable() {
        skipIf(Deviation.LATE_ACCESS, "the library finishes the accesses under way");
    }

    private void closesAmid(Verb verb, Memory memory, boolean paused) {
        assumeStoppable();
        Remote region = near.expose(memory, SIZE);
        near.exposed.fill(BEFORE);
        long flowing = near.expect(1);
        Future<ErrorCode> accesses = far.begun(n -> accessUntilRefused(n, verb, region, n.peer));
        near.ok(flowing);
        Future<?> resumed = paused ? far.pause(PAUSE) : accesses;
        near.last(MemoryRegion.class).close();
        near.exposed.fill(AFTER);
        Side.join(resumed);
        ErrorCode refusal = Side.join(accesses);
        if (near.deviates(Deviation.NO_ERROR_FRAME)) {
            pairAgain();
        } else {
            assertThat(refusal).isEqualTo(ErrorCode.ACCESS_DENIED);
        }
        exchange();
        settleBoth();
        near.exposed.assertHolds(AFTER);
    }

    /** Keeps accesses under way, tells the watcher once they flow, and returns how the first that failed did. */
    private static ErrorCode accessUntilRefused(Node n, Verb verb, Remote region, long watcher) {
        byte[] original = n.block(Memory.HEAP, SIZE).fill(BEFORE).bytes();
        ArrayDeque<Pending> pending = new ArrayDeque<>();
        while (pending.size() < DEPTH) {
            pending.add(post(n, verb, region, n.block(Memory.ALLOCATED, SIZE)));
        }
        List<ErrorCode> refusals = new ArrayList<>();
        long told = 0;
        Deadline deadline = new Deadline("a refusal");
        for (Pending access; (access = pending.poll()) != null; deadline.check()) {
            ErrorCode code = n.done(access.context).code();
            if (code != null) {
                refusals.add(code);
            }
            if (verb == Verb.READ && code == null) {
                access.local.assertHolds(BEFORE);
            } else if (verb == Verb.READ) {
                access.local.assertHoldsOnlyPartsOf(original);
            }
            if (refusals.isEmpty()) {
                pending.add(post(n, verb, region, access.local));
            }
            if (told == 0) {
                told = n.post(n.block(1).addTo(n.op.send(watcher)));
            }
        }
        // It may have failed with the connection.
        n.done(told);
        return refusals.get(0);
    }

    private static Pending post(Node n, Verb verb, Remote region, Block local) {
        Block prepared = verb == Verb.READ ? Block.within(local.buffer()) : local;
        return new Pending(n.post(verb.of(n, prepared, region)), local);
    }
}
