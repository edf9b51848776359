package io.weft.tools.transfer;

import io.weft.api.Address;
import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.MessageConversation;
import io.weft.tools.support.Note;
import io.weft.tools.support.Text;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;

/** Sends a file to a {@link FileReceiver}. Not thread-safe, but for {@link #messagesSent}. */
public final class FileSender implements AutoCloseable {
    private static final int WARM_UP_BLOCK = 256;
    private static final int WARM_UP_BLOCKS = 100_000;
    private static final int TIMED_ROUNDS = 4;
    private static final long ROUND_NANOS = 100_000_000;

    private final MessageConversation session;
    private final Path path;
    private final FileChannel file;
    private final long size;
    private final BasicFileAttributes atStart;
    private final ArrayDeque<Integer> freeSlots = new ArrayDeque<>();
    private final AtomicLong messagesSent = new AtomicLong();
    private final Chunks chunks;
    private int sequence;

    public FileSender(MessageConversation session, Path path) throws IOException {
        requireFile(path);
        this.session = session;
        this.path = path;
        chunks = new Chunks(
                session,
                Math.min(Chunks.MAX_SIZE, session.endpoint().info().limits().messageSize()));
        IntStream.range(0, Chunks.WINDOW).forEach(freeSlots::add);
        session.onData((batch, index) -> {
            freeSlots.add((int) batch.context(index));
            messagesSent.incrementAndGet();
        });
        atStart = Files.readAttributes(path, BasicFileAttributes.class);
        size = atStart.size();
        file = FileChannel.open(path);
    }

    public static void requireFile(Path path) throws IOException {
        if (!Files.readAttributes(path, BasicFileAttributes.class).isRegularFile()) {
            throw new CommandFailure(path + " is not a regular file");
        }
    }

    /** Has the JIT compile SHA-256, which would otherwise slow down the first of several transfers that are compared. */
    public static void warmUpChecksums() {
        MessageDigest digest = Chunks.newDigest();
        ByteBuffer block = ByteBuffer.allocateDirect(WARM_UP_BLOCK);
        for (int i = 0; i < WARM_UP_BLOCKS; i++) {
            digest.update(block.clear());
        }
    }

    public long size() {
        return size;
    }

    public long messagesSent() {
        return messagesSent.get();
    }

    /** Offers the file under a name, and returns once the receiver has agreed. */
    public void offer(Address receiver, String name) throws InterruptedException {
        session.call(
                receiver,
                Chunks.PURPOSE,
                new Note().with("name", name).with("size", size).with("chunk", chunks.size));
    }

    /** Returns the MB/s of the transport alone, by chunks that nobody reads, hashes or writes. Only a demo takes them. */
    public double timeTransport() throws InterruptedException {
        session.expect();
        double rate = 0;
        // The earlier rounds are for the compiler.
        for (int round = 0; round < TIMED_ROUNDS; round++) {
            long bytes = 0;
            long start = System.nanoTime();
            for (; System.nanoTime() - start < ROUND_NANOS; bytes += chunks.size) {
                int slot = takeSlot();
                post(slot, chunks.slot(slot), Chunks.BLANK);
            }
            while (freeSlots.size() < Chunks.WINDOW) {
                session.pump();
            }
            rate = Text.megabytesPerSecond(bytes, System.nanoTime() - start);
        }
        return rate;
    }

    /** Sends the file, and again for as long as {@code again} says so. */
    public Receipt send(LongConsumer progress, BooleanSupplier again) throws IOException, InterruptedException {
        session.expect();
        for (boolean more = true; more; ) {
            MessageDigest digest = Chunks.newDigest();
            for (long position = 0; position < size; ) {
                int slot = takeSlot();
                ByteBuffer chunk = chunks.slot(slot).limit((int) Math.min(chunks.size, size - position));
                read(chunk, position);
                digest.update(chunk.flip());
                post(slot, chunk, 0);
                position += chunk.limit();
                progress.accept(position);
            }
            // Files such as those of /proc are longer than they say.
            if (file.read(ByteBuffer.allocate(1), size) > 0 || wasRewritten()) {
                throw changed();
            }
            more = again.getAsBoolean();
            int slot = takeSlot();
            post(
                    slot,
                    chunks.slot(slot).put(digest.digest()).flip(),
                    Chunks.CHECKSUM | (more ? Chunks.ANOTHER_PASS : 0));
        }
        return Receipt.from(session.hear());
    }

    private void read(ByteBuffer chunk, long position) throws IOException {
        while (chunk.hasRemaining()) {
            if (file.read(chunk, position + chunk.position()) < 0) {
                throw changed();
            }
        }
    }

    /** The checksum is of what was read, so it cannot tell. A file that was replaced or deleted is still read whole. */
    private boolean wasRewritten() throws IOException {
        try {
            var now = Files.readAttributes(path, BasicFileAttributes.class);
            return Objects.equals(now.fileKey(), atStart.fileKey())
                    && !now.lastModifiedTime().equals(atStart.lastModifiedTime());
        } catch (NoSuchFileException deleted) {
            return false;
        }
    }

    private CommandFailure changed() {
        return new CommandFailure(path + " changed while it was being sent");
    }

    private int takeSlot() throws InterruptedException {
        while (freeSlots.isEmpty()) {
            session.pump();
        }
        return freeSlots.remove();
    }

    private void post(int slot, ByteBuffer message, long flags) throws InterruptedException {
        long tag = session.dataTag() | flags | (flags == Chunks.BLANK ? 0 : Integer.toUnsignedLong(sequence++));
        session.postSend(message, tag, slot);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
