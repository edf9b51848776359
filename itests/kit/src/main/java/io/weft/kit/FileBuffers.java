package io.weft.kit;

import static io.weft.api.Capability.ATOMICS;
import static io.weft.api.Capability.RMA;
import static io.weft.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Access;
import io.weft.api.Counter;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Operation;
import io.weft.testing.Done;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;

/** Buffers that map a file work as any other. If the file is cut short, only their operation or its peer fails. */
final class FileBuffers extends Chapter {
    /** A file with no name, and a block that maps it. */
    private record Mapped(FileChannel file, Block block) implements AutoCloseable {
        static Mapped of(int size) throws IOException {
            Path path = Files.createTempFile("weft-kit", null);
            FileChannel file = FileChannel.open(
                    path, StandardOpenOption.READ, StandardOpenOption.WRITE, StandardOpenOption.DELETE_ON_CLOSE);
            return new Mapped(file, Block.within(file.map(FileChannel.MapMode.READ_WRITE, 0, size + 2L * Block.GUARD)));
        }

        void cut() throws IOException {
            file.truncate(0);
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }

    @Check
    void aWholeFileIsSentAndReceivedInto() throws IOException {
        for (int size : fewSizes()) {
            try (Mapped mapped = Mapped.of(size)) {
                long there = far.call(n -> n.expect(size));
                near.complete(near.sending(mapped.block.fill(1)));
                far.run(n -> n.received(there, size, 1));
                arrives(near.expect(mapped.block, near.op.receive(ANY)), size, 2);
            }
        }
    }

    @Check
    void aFileThatIsAlreadyCutIsRefused() throws IOException {
        try (Mapped mapped = Mapped.of(100)) {
            mapped.cut();
            Operation[] batch = new Operation[8];
            Arrays.setAll(batch, i -> mapped.block.addTo(new Operation().send(near.peer)));
            exchange();
            assertRefused(ErrorCode.IO, () -> near.post(near.sending(mapped.block)));
            assertRefused(ErrorCode.IO, () -> near.endpoint.post(batch, 0, batch.length));
            assertRefused(ErrorCode.IO, () -> near.expect(mapped.block, near.op.receive(ANY)));
            exchange();
        }
    }

    @Check
    void aReceiveWhoseFileIsCutFailsAlone() throws IOException {
        for (int size : fewSizes()) {
            try (Mapped mapped = Mapped.of(size)) {
                long here = near.expect(mapped.block, near.op.receive(ANY));
                mapped.cut();
                far.run(n -> n.done(n.send(size, 1)));
                assertFaulted(near.done(here));
            }
        }
        exchange();
    }

    @Check(needs = RMA)
    void aReadWhoseFileIsCutFailsAlone() throws IOException {
        for (int size : fewSizes()) {
            try (Mapped mapped = Mapped.of(size)) {
                Remote region = far.call(n -> n.expose(Memory.ALLOCATED, size));
                assertFaulted(cutBeforeItStarts(mapped, near.reading(mapped.block, region)));
            }
        }
        exchange();
    }

    @Check
    void aSendWhoseFileIsCutIsNeverReceivedAndHarmsNoOtherPeer() throws IOException {
        for (int size : fewSizes()) {
            try (Mapped mapped = Mapped.of(size)) {
                exchange();
                settleBoth();
                long there = far.call(n -> n.expect(size));
                assertFaulted(cutBeforeItStarts(mapped, near.sending(mapped.block.fill(1))));
                if (near.info.type() == EndpointType.RELIABLE_DATAGRAM) {
                    Node third = stranger(near.address());
                    long greeting = near.expect(8);
                    third.ok(third.send(8, 3));
                    near.received(greeting, 8, 3);
                    third.endpoint.close();
                }
                pairAgain();
                assertThat(far.call(n -> n.done(there)).code()).isNotNull();
            }
        }
    }

    @Check(needs = RMA)
    void aRegionWhoseFileIsCutRefusesReadsAndWrites() throws IOException {
        for (int size : fewSizes()) {
            refusesOnceCut(size, Verb.READ);
            refusesOnceCut(size, Verb.WRITE);
        }
    }

    @Check(needs = {RMA, ATOMICS})
    void aRegionWhoseFileIsCutRefusesAtomics() throws IOException {
        refusesOnceCut(Long.BYTES, Verb.ATOMIC);
    }

    private void refusesOnceCut(int size, Verb verb) throws IOException {
        skipIf(Deviation.DIRECT_REGIONS_ONLY, "remote accesses bypass the JVM");
        try (Mapped mapped = Mapped.of(size)) {
            Remote region = Remote.of(
                    near.own(near.domain.register(mapped.block.buffer(), Block.GUARD, size, Access.values())));
            Side.Step<Done> access = n -> n.done(n.post(verb.of(n, n.block(size), region)));
            far.call(access).assertCode(null);
            mapped.cut();
            assertThat(far.call(access).code())
                    .as("outcome of a %s of %d bytes", verb, size)
                    .isNotNull();
        }
        if (near.deviates(Deviation.NO_ERROR_FRAME)) {
            pairAgain();
        }
        exchange();
        settleBoth();
    }

    /** A trigger holds the operation, so that it is the provider that meets the fault. */
    private Done cutBeforeItStarts(Mapped mapped, Operation operation) throws IOException {
        Counter trigger = near.counter();
        long context = near.post(operation.after(trigger, 1));
        mapped.cut();
        trigger.add(1);
        return near.done(context);
    }

    /** A peer that copies by itself cannot tell a file that was cut short from memory that was freed. */
    private static void assertFaulted(Done done) {
        assertThat(done.code()).as("outcome of %s", done).isIn(ErrorCode.IO, ErrorCode.CANCELED);
        assertThat(done.cause()).containsAnyOf("cut short", "could not finish");
    }
}
