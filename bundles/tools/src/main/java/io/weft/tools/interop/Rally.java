package io.weft.tools.interop;

import io.weft.api.Capability;
import io.weft.api.CompletionLevel;
import io.weft.api.Operation;
import io.weft.tools.support.CommandFailure;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/** The fabric messages of {@code fi_pingpong}. One receive is always posted ahead. Not thread-safe. */
final class Rally {
    private static final long TAG = 1234;
    private static final int PATTERN_STEP = 7;
    private static final byte[] ALPHABET =
            "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ".getBytes(StandardCharsets.US_ASCII);
    private static final byte[] FINISH = {'f', 'i', 'n', 0};

    private final Dialogue dialogue;
    private final boolean tagged;
    private final boolean checked;
    private final ByteBuffer outgoing;
    private final ByteBuffer incoming;

    // Where in the alphabet the next message starts, in each direction.
    private int sendPhase;
    private int receivePhase;

    Rally(Dialogue dialogue, int largest, boolean tagged, boolean checked) {
        this.dialogue = dialogue;
        this.tagged = tagged;
        this.checked = checked;
        outgoing = ByteBuffer.allocateDirect(Math.max(largest, FINISH.length));
        incoming = ByteBuffer.allocateDirect(outgoing.capacity());
        expect();
    }

    private Operation addressed(Operation operation) {
        return tagged ? operation.tag(TAG) : operation;
    }

    private void expect() {
        dialogue.post(addressed(dialogue.receiving(incoming)));
    }

    void send(int size) throws InterruptedException {
        for (int i = 0; checked && i < size; i++) {
            outgoing.put(i, letter(sendPhase, i));
        }
        sendPhase = (sendPhase + PATTERN_STEP) % ALPHABET.length;
        dialogue.send(addressed(dialogue.sending(outgoing, size)));
    }

    void receive(int size) throws InterruptedException {
        awaitMessage(size);
        for (int i = 0; checked && i < size; i++) {
            if (incoming.get(i) != letter(receivePhase, i)) {
                throw new CommandFailure(
                        "byte " + i + " of a message of " + size + " bytes is wrong; does the peer have -c too?");
            }
        }
        receivePhase = (receivePhase + PATTERN_STEP) % ALPHABET.length;
        expect();
    }

    private static byte letter(int phase, int index) {
        return ALPHABET[(phase + index % ALPHABET.length) % ALPHABET.length];
    }

    private void awaitMessage(int size) throws InterruptedException {
        int length = dialogue.received().length(0);
        if (length != size) {
            throw new CommandFailure(
                    "the peer sent " + length + " bytes in place of " + size + ": give both sides the same -I and -S");
        }
    }

    void finish() throws InterruptedException {
        boolean acknowledged = dialogue.domain.info().has(Capability.COMPLETION_LEVELS);
        dialogue.send(addressed(dialogue.sending(outgoing.put(0, FINISH), FINISH.length))
                .completeAt(acknowledged ? CompletionLevel.DELIVERY : CompletionLevel.INJECT));
        awaitMessage(FINISH.length);
    }
}
