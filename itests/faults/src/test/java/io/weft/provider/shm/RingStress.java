package io.weft.provider.shm;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.weft.api.Failure;
import io.weft.nativeaccess.MemoryFile;
import io.weft.spi.Header;
import io.weft.spi.Inbound;
import io.weft.spi.Inbox;
import io.weft.spi.Outbound;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** The real writer and reader, on two mappings of one segment. Rings are used again, so they wrap over old records. */
public final class RingStress {
    private static final ConcurrentLinkedQueue<Ring> IDLE = new ConcurrentLinkedQueue<>();
    private static final int SIZE = 104;

    private RingStress() {}

    private static final class Ring implements Inbox {
        final Segment writing;
        final Segment reading;
        final RingWriter writer;
        final RingReader reader;
        private final ByteBuffer payload = ByteBuffer.allocate(SIZE).order(ByteOrder.LITTLE_ENDIAN);
        private final Outbound message = new Outbound() {
            @Override
            public void complete() {}
        };
        long written;
        long read;
        int torn;

        Ring() {
            try (MemoryFile file = Segment.create(Segment.SMALLEST_RING)) {
                writing = Segment.map(file, true);
                reading = Segment.map(file, false);
            }
            writer = new RingWriter(writing);
            reader = new RingReader(reading, null, this, null, null);
            message.length = SIZE;
            message.payload.set(payload, 0, SIZE);
        }

        static Ring take() {
            return Objects.requireNonNullElseGet(IDLE.poll(), Ring::new);
        }

        void write() {
            message.tag = ++written;
            payload.putLong(0, written).putLong(SIZE - Long.BYTES, written);
            writer.writeMessage(message);
        }

        @Override
        public boolean deliver(Header header, ByteBuffer source, int offset) {
            read++;
            boolean whole = header.tag == read
                    && source.getLong(offset) == read
                    && source.getLong(offset + SIZE - Long.BYTES) == read;
            torn += whole ? 0 : 1;
            return true;
        }

        /** Reads what is left, and returns how many messages were torn, missing or extra. */
        int giveBack() {
            while (reader.poll() > 0) {
                // Each poll delivers.
            }
            writing.takeBellRequest();
            int faults = torn + (int) Math.abs(written - read);
            IDLE.add(this);
            return faults;
        }

        @Override
        public Inbound begin(Header header) {
            throw new AssertionError("only short messages were written");
        }

        @Override
        public void lost(Failure cause) {
            throw new AssertionError(cause);
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"0, 0", "1, 0", "2, 0"},
            expect = ACCEPTABLE,
            desc = "Some of the batch was seen early, and all was whole")
    @Outcome(expect = FORBIDDEN, desc = "A message was torn, lost or repeated")
    public static class Publication {
        private final Ring ring = Ring.take();

        @Actor
        public void writer() {
            ring.write();
            ring.write();
            ring.writer.flush();
        }

        @Actor
        public void reader(II_Result result) {
            long before = ring.read;
            ring.reader.poll();
            ring.reader.poll();
            result.r1 = (int) (ring.read - before);
        }

        @Arbiter
        public void rest(II_Result result) {
            result.r2 = ring.giveBack();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "false, false", expect = FORBIDDEN, desc = "The reader sleeps on a message, and no bell rings")
    @Outcome(expect = ACCEPTABLE, desc = "The writer rings, or the reader sees the message")
    public static class WakeUp {
        private final Ring ring = Ring.take();

        @Actor
        public void writer(ZZ_Result result) {
            ring.write();
            result.r1 = ring.writer.flush();
        }

        @Actor
        public void reader(ZZ_Result result) {
            ring.reading.askForBell();
            result.r2 = ring.reader.hasRecord();
        }

        @Arbiter
        public void rest(ZZ_Result result) {
            ring.giveBack();
        }
    }
}
