package io.weft.link.control;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.link.credentials.Secret;
import io.weft.link.rail.Advert;
import io.weft.link.rail.Paths;
import io.weft.link.sequence.Sequence;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * A control connection after its handshake. Each message is a u8 type, a body, and a 16-byte proof by the connection's
 * key over the direction, the message's number and those two. Unknown types and further fields are skipped.
 *
 * <pre>
 * 1 RAILS        u8 count, then a blob each: u32 id, u64 version, text name, text address, text fault
 * 2 PATH_CLOSED  u64 the path's number, u8 whether it had stalled, text rail, text cause
 * 3 STATUS       u8 whether an answer is wanted, u64 frames received, u64 credit limit, u64 intake
 * 4 GOODBYE      u64 frames received, u64 frames sent
 * 5 PARTING      nothing: the sender's process is ending, so the end of this connection is its death
 * </pre>
 */
final class Control implements Line.Reader {
    static final int RAILS = 1;
    static final int PATH_CLOSED = 2;
    static final int STATUS = 3;
    static final int GOODBYE = 4;
    static final int PARTING = 5;

    /** The session. It is called from polls only. */
    interface Listener {
        /** Comes before each message is acted on. */
        void heard();

        void status(Sequence.Status status, boolean wantsAnswer);

        void goodbye(long received, long sent);

        void parting();

        void controlEnded(Failure cause);
    }

    private final Line line;
    private final Secret key;
    private final boolean dialled;
    private final Paths paths;
    private final Listener listener;
    private long sent;
    private long received;

    Control(Line line, Secret key, boolean dialled, Paths paths, Listener listener) {
        this.line = line;
        this.key = key;
        this.dialled = dialled;
        this.paths = paths;
        this.listener = listener;
        line.readBy(this);
    }

    void advertise(List<Advert> adverts) {
        send(RAILS, out -> {
            out.put((byte) adverts.size());
            for (Advert advert : adverts) {
                Fields.putBlob(out, Fields.encode(one -> {
                    Fields.putText(one.putInt(advert.id()).putLong(advert.version()), advert.name());
                    Fields.putText(Fields.putAddress(one, advert.address()), advert.fault());
                }));
            }
        });
    }

    void pathClosed(Paths.Closed path) {
        send(
                PATH_CLOSED,
                out -> Fields.putText(
                        Fields.putText(Fields.putFlag(out.putLong(path.number()), path.stalled()), path.rail()),
                        path.cause()));
    }

    void status(Sequence.Status status, boolean wantsAnswer) {
        send(
                STATUS,
                out -> Fields.putFlag(out, wantsAnswer)
                        .putLong(status.received())
                        .putLong(status.creditLimit())
                        .putLong(status.intake()));
    }

    void goodbye(long framesReceived, long framesSent) {
        send(GOODBYE, out -> out.putLong(framesReceived).putLong(framesSent));
    }

    void part() {
        send(PARTING, out -> {});
    }

    private void send(int type, Consumer<ByteBuffer> body) {
        byte[] message = Fields.encode(out -> body.accept(out.put((byte) type)));
        line.send(seal(key, dialled, sent++, message));
    }

    /** A message with its proof. */
    static byte[] seal(Secret key, boolean fromDialler, long number, byte[] message) {
        byte[] proof = key.prove(
                fromDialler ? "from the dialler" : "from the listener",
                ByteBuffer.allocate(Long.BYTES).putLong(number).array(),
                message);
        return ByteBuffer.allocate(message.length + proof.length)
                .put(message)
                .put(proof)
                .array();
    }

    @Override
    public void received(byte[] whole) {
        int length = Math.max(0, whole.length - Secret.PROOF_SIZE);
        byte[] message = Arrays.copyOf(whole, length);
        if (!MessageDigest.isEqual(whole, seal(key, !dialled, received++, message))) {
            // Someone on the way may have written it, so it ends the connection and not the session.
            throw new WeftException(ErrorCode.UNAUTHORIZED, "a control message is not the peer's");
        }
        listener.heard();
        ByteBuffer in = ByteBuffer.wrap(message);
        switch (in.get()) {
            case RAILS ->
                paths.advertised(
                        IntStream.range(0, in.get()).mapToObj(any -> advert(in)).toList());
            case PATH_CLOSED ->
                paths.closedByPeer(
                        new Paths.Closed(in.getLong(), in.get() != 0, Fields.getText(in), Fields.getText(in)));
            case STATUS -> {
                boolean wantsAnswer = in.get() != 0;
                listener.status(new Sequence.Status(in.getLong(), in.getLong(), in.getLong()), wantsAnswer);
            }
            case GOODBYE -> listener.goodbye(in.getLong(), in.getLong());
            case PARTING -> listener.parting();
            default -> {}
        }
    }

    private static Advert advert(ByteBuffer list) {
        ByteBuffer in = ByteBuffer.wrap(Fields.getBlob(list, Fields.MAX_SIZE));
        return new Advert(
                in.getInt(),
                in.getLong(),
                Fields.getText(in),
                Fields.getAddress(in),
                Protocol.printable(Fields.getText(in)));
    }

    @Override
    public void ended(Failure cause) {
        listener.controlEnded(cause);
    }

    void close() {
        line.close();
    }
}
