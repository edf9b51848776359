package io.weft.tools.transfer;

import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.MessageConversation;
import io.weft.tools.support.Note;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayDeque;
import java.util.HexFormat;
import java.util.function.LongConsumer;

/** Receives a file from a {@link FileSender}, trusting nothing that it says. Not thread-safe. */
public final class FileReceiver {
    private record Arrival(int slot, int length, long tag) {}

    private final MessageConversation session;
    private final String name;
    private final long size;
    private final Chunks chunks;
    private final ArrayDeque<Arrival> arrivals = new ArrayDeque<>();

    /** Waits for a sender's offer. */
    public FileReceiver(MessageConversation session) throws InterruptedException {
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
        Intake intake = new Intake(file);
        for (boolean more = true; more; ) {
            Arrival arrival = nextArrival();
            boolean blank = repeats && (arrival.tag() & (Chunks.CHECKSUM | Chunks.ANOTHER_PASS)) == Chunks.BLANK;
            if (!blank && intake.arrived((int) arrival.tag())) {
                ByteBuffer message = chunks.slot(arrival.slot()).limit(arrival.length());
                if ((arrival.tag() & Chunks.CHECKSUM) == 0) {
                    if (message.remaining() > size - intake.position()) {
                        throw new CommandFailure("the sender sent more than the " + size + " bytes that it offered");
                    }
                    intake.write(message);
                    progress.accept(intake.position());
                } else {
                    more = (arrival.tag() & Chunks.ANOTHER_PASS) != 0;
                    endPass(intake, message, more && !repeats);
                }
            }
            post(arrival.slot());
        }
        return intake.receipt();
    }

    /** Tells the sender, who then takes the file to be safe. */
    public void confirm(Receipt receipt) throws InterruptedException {
        session.tell(receipt.toNote());
    }

    private Arrival nextArrival() throws InterruptedException {
        while (arrivals.isEmpty()) {
            session.pump();
        }
        return arrivals.remove();
    }

    private void endPass(Intake intake, ByteBuffer message, boolean unwantedRepeat) {
        if (message.remaining() != Chunks.CHECKSUM_SIZE || unwantedRepeat) {
            throw new CommandFailure("the sender did not end the file with its checksum");
        }
        byte[] theirs = new byte[Chunks.CHECKSUM_SIZE];
        message.get(theirs);
        long position = intake.position();
        if (intake.endPass(HexFormat.of().formatHex(theirs)) && position != size) {
            throw new CommandFailure("the sender sent " + position + " of the " + size + " bytes that it offered");
        }
    }

    private void post(int slot) throws InterruptedException {
        session.postReceive(chunks.slot(slot), session.dataTag(), MessageConversation.FREE_BITS, slot);
    }
}
