package io.weft.tools.transfer;

import io.weft.api.Endpoint;
import io.weft.api.ReceiveContext;
import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.Note;
import io.weft.tools.support.Session;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.function.LongConsumer;

/** Receives a file from a {@link FileSender}, trusting nothing that it says. Not thread-safe. */
public final class FileReceiver {
    /** Bounds the time that the last flush keeps the sender waiting. */
    private static final long FLUSH_EVERY = 1L << 30;

    private record Arrival(int slot, int length, long tag) {}

    private final Session session;
    private final String name;
    private final long size;
    private final Chunks chunks;
    private final ArrayDeque<Arrival> arrivals = new ArrayDeque<>();
    private final SequenceCheck sequence = new SequenceCheck();
    private final MessageDigest digest = Chunks.newDigest();
    private long position;
    private long passes;
    private long lastArrivalNs;
    private long maxPauseNs;
    private long bytes;
    private String sha256Sent = "";
    private String sha256Received = "";

    /** Waits for a sender's offer. */
    public FileReceiver(Session session) throws InterruptedException {
        this.session = session;
        Note offer = session.accept(Chunks.PURPOSE);
        name = offer.text("name");
        size = offer.number("size", 0, Long.MAX_VALUE);
        chunks = new Chunks(session, (int) offer.number("chunk", Chunks.CHECKSUM_SIZE, Chunks.MAX_SIZE));
        session.onData((batch, index) ->
                arrivals.add(new Arrival((int) batch.context(index), batch.length(index), batch.tag(index))));
    }

    /** The name that the sender asks for, unchecked. */
    String name() {
        return name;
    }

    long size() {
        return size;
    }

    /** Accepts the offer and writes the file, as often as it comes if {@code repeats} allows. */
    public Receipt receive(FileChannel file, boolean repeats, LongConsumer progress)
            throws IOException, InterruptedException {
        for (int slot = 0; slot < Chunks.WINDOW; slot++) {
            post(slot);
        }
        session.tell(new Note().with("accepted", true));
        session.expect();
        for (boolean more = true; more; ) {
            Arrival arrival = nextArrival();
            if (sequence.arrived((int) arrival.tag())) {
                ByteBuffer message = chunks.slot(arrival.slot()).limit(arrival.length());
                if ((arrival.tag() & Chunks.CHECKSUM) == 0) {
                    write(message, file);
                    progress.accept(position);
                } else {
                    more = (arrival.tag() & Chunks.ANOTHER_PASS) != 0;
                    endPass(message, more && !repeats);
                }
            }
            post(arrival.slot());
        }
        return new Receipt(
                bytes,
                sha256Sent,
                sha256Received,
                passes,
                sequence.lost(),
                sequence.duplicated(),
                sequence.reordered(),
                maxPauseNs);
    }

    /** Tells the sender, who then takes the file to be safe. */
    public void confirm(Receipt receipt) throws InterruptedException {
        session.tell(receipt.toNote());
    }

    private Arrival nextArrival() throws InterruptedException {
        while (arrivals.isEmpty()) {
            session.pump();
        }
        long now = System.nanoTime();
        if (position > 0 || passes > 0) {
            maxPauseNs = Math.max(maxPauseNs, now - lastArrivalNs);
        }
        lastArrivalNs = now;
        return arrivals.remove();
    }

    private void write(ByteBuffer chunk, FileChannel file) throws IOException {
        if (chunk.remaining() > size - position) {
            throw new CommandFailure("the sender sent more than the " + size + " bytes that it offered");
        }
        long start = position;
        digest.update(chunk.duplicate());
        while (chunk.hasRemaining()) {
            position += file.write(chunk, position);
        }
        if (start / FLUSH_EVERY != position / FLUSH_EVERY) {
            file.force(false);
        }
    }

    private void endPass(ByteBuffer message, boolean unwantedRepeat) {
        if (message.remaining() != Chunks.CHECKSUM_SIZE || unwantedRepeat) {
            throw new CommandFailure("the sender did not end the file with its checksum");
        }
        byte[] theirs = new byte[Chunks.CHECKSUM_SIZE];
        message.get(theirs);
        byte[] ours = digest.digest();
        if (position != size && Arrays.equals(theirs, ours)) {
            throw new CommandFailure("the sender sent " + position + " of the " + size + " bytes that it offered");
        }
        if (sha256Sent.equals(sha256Received)) {
            bytes = position;
            sha256Sent = HexFormat.of().formatHex(theirs);
            sha256Received = HexFormat.of().formatHex(ours);
        }
        position = 0;
        passes++;
    }

    private void post(int slot) throws InterruptedException {
        Endpoint endpoint = session.endpoint();
        while (!endpoint.receiveTagged(
                chunks.slot(slot),
                0,
                chunks.size,
                ReceiveContext.ANY_PEER,
                session.dataTag(),
                Session.FREE_BITS,
                slot)) {
            session.pump();
        }
    }
}
