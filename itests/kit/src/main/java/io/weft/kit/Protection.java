package io.weft.kit;

import static io.weft.api.Capability.ATOMICS;
import static io.weft.api.Capability.COMPLETION_LEVELS;
import static io.weft.api.Capability.RMA;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Access;
import io.weft.api.CompletionLevel;
import io.weft.api.ErrorCode;
import io.weft.api.MemoryRegion;
import io.weft.api.Operation;
import io.weft.api.RegionOptions;
import io.weft.testing.Done;
import java.util.List;
import java.util.function.UnaryOperator;

/** A remote access with the wrong key, range or right fails, and touches nothing. */
final class Protection extends Chapter {
    private static final int SIZE = 4096;

    @Check(needs = RMA)
    void aWrongKeyIsRefused() {
        refuses(Access.values(), region -> new Remote(region.address(), 8, region.key() ^ 0x55), Verb.values());
    }

    @Check(needs = RMA)
    void aRangePastTheEndIsRefused() {
        refuses(Access.values(), region -> region.part(SIZE - 8, 16), Verb.WRITE, Verb.READ);
        refuses(Access.values(), region -> region.part(SIZE, 8), Verb.ATOMIC);
    }

    @Check(needs = RMA)
    void aRangeBeforeTheStartIsRefused() {
        refuses(Access.values(), region -> region.part(-8, 8), Verb.values());
    }

    @Check(needs = RMA)
    void aLargeAccessToASmallRegionIsRefused() {
        refuses(Access.values(), region -> region.part(0, 200_000), Verb.WRITE, Verb.READ);
    }

    @Check(needs = RMA)
    void aMissingRightIsRefused() {
        refuses(new Access[] {Access.REMOTE_READ}, region -> region.part(0, 8), Verb.WRITE, Verb.ATOMIC);
        refuses(new Access[] {Access.REMOTE_WRITE}, region -> region.part(0, 8), Verb.READ, Verb.FETCH);
    }

    @Check(needs = RMA)
    void aClosedRegionIsRefused() {
        for (Memory memory : memories()) {
            Remote region = far.call(n -> n.expose(memory, SIZE));
            // Once with success, so that whatever the initiator keeps about the region is stale.
            near.read(region.part(0, 8));
            far.run(n -> n.last(MemoryRegion.class).close());
            assertDenied(Verb.WRITE, region.part(0, 8));
        }
    }

    @Check(needs = RMA)
    void memoryRegisteredAgainAtTheSameAddressIsFreshAndTheOldKeyIsRefused() {
        for (Memory memory : memories()) {
            Remote old = far.call(n -> n.expose(memory, SIZE));
            Block copy = near.read(old);
            Remote again = far.call(n -> {
                n.last(MemoryRegion.class).close();
                n.exposed.fill(5);
                return Remote.of(
                        n.own(n.domain.register(n.exposed.buffer(), n.exposed.offset(), SIZE, Access.values())));
            });
            near.complete(near.reading(copy, again));
            copy.assertHolds(5);
            // So that a write by the old key would show.
            near.complete(near.writing(near.block(SIZE), again));
            assertDenied(Verb.WRITE, old.part(0, 8));
        }
    }

    private boolean lacksErrorFrame() {
        return near.deviates(Deviation.NO_ERROR_FRAME) || near.deviates(Deviation.SILENT_REFUSAL);
    }

    private List<Memory> memories() {
        // Each refusal costs a new connection where the wire has no error frame.
        return lacksErrorFrame() ? List.of(Memory.DIRECT) : List.of(Memory.values());
    }

    private void refuses(Access[] rights, UnaryOperator<Remote> wrong, Verb... verbs) {
        for (Memory memory : memories()) {
            for (Verb verb : verbs) {
                if (verb == Verb.WRITE || verb == Verb.READ || near.has(ATOMICS)) {
                    assertDenied(
                            verb, wrong.apply(far.call(n -> n.expose(memory, SIZE, RegionOptions.allowing(rights)))));
                }
            }
        }
    }

    private void assertDenied(Verb verb, Remote range) {
        // Connected first, so that the access really leaves.
        exchange();
        settleBoth();
        Block local = near.block(range.length()).fill(1);
        Operation operation = verb.of(near, local, range);
        boolean noErrorFrame = lacksErrorFrame();
        if (noErrorFrame && verb == Verb.WRITE && near.has(COMPLETION_LEVELS)) {
            operation.completeAt(CompletionLevel.DELIVERY);
        }
        long context = near.post(operation);
        if (near.deviates(Deviation.SILENT_REFUSAL)) {
            far.run(n -> n.results.assertQuietFor(GLANCE));
            near.endpoint.close();
        }
        Done done = near.done(context);
        far.run(n -> {
            n.results.drain();
            n.exposed.assertBlank();
            n.exposed.assertAlone();
        });
        if (noErrorFrame) {
            if (verb != Verb.ATOMIC || !near.deviates(Deviation.SILENT_REFUSAL)) {
                assertThat(done.code()).as("outcome of a refused %s", verb).isNotNull();
            }
            pairAgain();
        } else {
            if (!near.deviates(Deviation.UNREPORTED_REFUSAL)) {
                done.assertCode(ErrorCode.ACCESS_DENIED);
                local.assertHolds(1);
            }
            exchange();
        }
    }
}
