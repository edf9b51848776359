package io.weft.benchmarks.peers;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.Image;
import io.aeron.ImageFragmentAssembler;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.FragmentHandler;
import java.io.IOException;
import org.agrona.BitUtil;
import org.agrona.BufferUtil;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.AgentInvoker;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Aeron IPC with exclusive publications and {@code Image.poll}. Each payload is copied out, as a posted receive does.
 * The driver runs on the server's thread, so that two CPUs are enough. Not thread-safe.
 */
public final class AeronPeer {
    private static final int MAX_MTU = 65_504;
    private static final int HEADER_BYTES = 32;

    private final Run run;
    private final @Nullable AgentInvoker driver;
    private final AgentInvoker conductor;
    private final ExclusivePublication publication;
    private final Image image;
    private final UnsafeBuffer outgoing;
    private final UnsafeBuffer incoming;
    private final int messagesPerDuty;
    private long received;
    private int spins;

    private AeronPeer(Run run, Aeron aeron, @Nullable AgentInvoker driver) throws InterruptedException {
        this.run = run;
        this.driver = driver;
        conductor = aeron.conductorAgentInvoker();
        messagesPerDuty = Math.max(1, termBytes(run) / 16 / (run.size + HEADER_BYTES));
        outgoing = new UnsafeBuffer(BufferUtil.allocateDirectAligned(run.size, 64));
        incoming = new UnsafeBuffer(BufferUtil.allocateDirectAligned(run.size, 64));
        Subscription subscription = aeron.addSubscription("aeron:ipc", run.server ? 1 : 2);
        publication = aeron.addExclusivePublication("aeron:ipc", run.server ? 2 : 1);
        while (!subscription.isConnected() || !publication.isConnected()) {
            duty();
            Thread.sleep(1);
        }
        image = subscription.imageAtIndex(0);
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        var run = new Run(arguments);
        String folder = run.scratch.resolve("aeron").toString();
        Aeron.Context client = new Aeron.Context()
                .aeronDirectoryName(folder)
                .useConductorAgentInvoker(true)
                .preTouchMappedMemory(true);
        if (!run.server) {
            run.await("ready");
            try (Aeron aeron = Aeron.connect(client)) {
                run.report(new AeronPeer(run, aeron, null).runRounds());
            }
            run.publish("done", new byte[0]);
            return;
        }
        try (MediaDriver driver = MediaDriver.launch(new MediaDriver.Context()
                .aeronDirectoryName(folder)
                .threadingMode(ThreadingMode.INVOKER)
                .dirDeleteOnStart(true)
                .dirDeleteOnShutdown(true)
                .termBufferSparseFile(false)
                .ipcTermBufferLength(termBytes(run))
                .ipcMtuLength(MAX_MTU))) {
            run.publish("ready", new byte[0]);
            try (Aeron aeron = Aeron.connect(client.driverAgentInvoker(driver.sharedAgentInvoker()))) {
                var peer = new AeronPeer(run, aeron, driver.sharedAgentInvoker());
                peer.runRounds();
                while (!run.isPublished("done")) {
                    peer.duty();
                    Thread.sleep(5);
                }
            }
        }
    }

    /** A message may take an eighth of a term. */
    private static int termBytes(Run run) {
        return Math.max(4 << 20, BitUtil.findNextPositivePowerOfTwo(8 * run.size));
    }

    /** Returns how long the last one took. */
    private long runRounds() {
        FragmentHandler take =
                new ImageFragmentAssembler((buffer, offset, length, header) -> take(buffer, offset, length));
        FragmentHandler echo = new ImageFragmentAssembler((buffer, offset, length, header) -> {
            take(buffer, offset, length);
            offer(incoming, length);
        });
        long elapsedNs = 0;
        for (int round = 0; round < Run.ROUNDS; round++) {
            duty();
            run.pause();
            duty();
            int count = run.count(round);
            received = 0;
            long start = System.nanoTime();
            if (run.server && run.pingpong) {
                serve(count, echo);
            } else if (run.server) {
                serve(count, take);
                outgoing.putLong(0, 0);
                offer(outgoing, Long.BYTES);
            } else if (run.pingpong) {
                ping(count, take);
            } else {
                stream(count, take);
            }
            elapsedNs = System.nanoTime() - start;
        }
        return elapsedNs;
    }

    private void ping(int count, FragmentHandler take) {
        for (int i = 0; i < count; i++) {
            long start = System.nanoTime();
            outgoing.putLong(0, i);
            offer(outgoing, run.size);
            while (received <= i) {
                if (image.poll(take, 32) == 0) {
                    idle();
                }
            }
            run.roundTripsNs[i] = System.nanoTime() - start;
        }
    }

    private void serve(int count, FragmentHandler handler) {
        long nextDuty = messagesPerDuty;
        while (received < count) {
            if (image.poll(handler, 256) == 0) {
                idle();
            } else if (received >= nextDuty) {
                duty();
                nextDuty = received + messagesPerDuty;
            }
        }
    }

    private void stream(int count, FragmentHandler take) {
        for (int i = 0; i < count; i++) {
            outgoing.putLong(0, i);
            offer(outgoing, run.size);
            if ((i & 0xFFFFF) == 0) {
                duty();
            }
        }
        while (received == 0) {
            if (image.poll(take, 1) == 0) {
                idle();
            }
        }
    }

    private void take(DirectBuffer buffer, int offset, int length) {
        buffer.getBytes(offset, incoming, 0, length);
        Run.check(buffer.getLong(offset), received++);
    }

    private void offer(DirectBuffer buffer, int length) {
        for (long result; (result = publication.offer(buffer, 0, length)) < 0; idle()) {
            if (result == Publication.CLOSED || result == Publication.MAX_POSITION_EXCEEDED) {
                throw new IllegalStateException("the offer failed with " + result);
            }
        }
    }

    private void idle() {
        if ((++spins & 0xFFF) == 0) {
            duty();
        } else {
            Thread.onSpinWait();
        }
    }

    private void duty() {
        if (driver != null) {
            driver.invoke();
        }
        conductor.invoke();
    }
}
