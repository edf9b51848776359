package io.weft.provider.tcp;

import static io.weft.itests.fuzz.Fuzzing.oneIn;
import static io.weft.itests.fuzz.Fuzzing.twist;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.api.Address;
import io.weft.itests.fuzz.Fuzzing;
import io.weft.itests.fuzz.Requests;
import io.weft.itests.fuzz.Victim;
import io.weft.spi.Header;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;

/** Plays to a tcp endpoint, as its caller or as the one it calls: a connection message, and then frames. */
public final class TcpFuzzer {
    private static final int MOST_FRAMES = 24;
    private static final int MARKER = 24;

    /** What the socket takes even while the endpoint reads nothing. */
    private static final int UNREAD_LIMIT = 60_000;

    private record Owed(int op, int opData, int length) {}

    private final FuzzedDataProvider data;
    private final Victim victim;
    private final ByteOrder order;
    private final int version;
    private final ArrayDeque<Owed> owed = new ArrayDeque<>();
    private int nextId = 1;

    private TcpFuzzer(FuzzedDataProvider data, Victim victim) {
        this.data = data;
        this.victim = victim;
        order = oneIn(data, 8) ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
        version = oneIn(data, 4) ? 0 : 1;
        if (version > 0) {
            owed.add(new Owed(Frame.CLEAR, 1, 0));
        }
        owed.add(new Owed(Frame.READ_RESPONSE, 0, 8));
        owed.add(new Owed(Frame.UNTAGGED, Frame.ACK, 0));
        owed.add(new Owed(Frame.UNTAGGED, Frame.ACK, 0));
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider data) throws Exception {
        try (Victim victim = new Victim(Fuzzing.hints("tcp").withSetting("unexpected.peer.limit", "64 KiB"))) {
            TcpFuzzer fuzzer = new TcpFuzzer(data, victim);
            if (oneIn(data, 3)) {
                fuzzer.answer();
            } else {
                fuzzer.call();
            }
        }
    }

    private void call() throws Exception {
        try (Socket socket = Fuzzing.dial(victim.address())) {
            if (greet(socket, Greeting.REQUEST, new PeerCard(version, socket.getLocalPort(), 1))) {
                victim.engage();
                playFrames(socket);
            }
        }
    }

    private void answer() throws Exception {
        try (ServerSocket listener = Fuzzing.listen()) {
            victim.dial(new Address("tcp", "127.0.0.1", listener.getLocalPort()));
            try (Socket socket = Fuzzing.accept(listener)) {
                int type = oneIn(data, 16) ? Greeting.REFUSE : Greeting.ACCEPT;
                if (greet(socket, type, new PeerCard(version, 0, 1).answer(1)) && type == Greeting.ACCEPT) {
                    playFrames(socket);
                }
            }
        }
    }

    /** Returns whether the message was whole. If not, any bytes follow it, and then the end. */
    private boolean greet(Socket socket, int type, PeerCard card) throws IOException {
        byte[] right = Greeting.encode(type, card.encode())
                .order(order)
                .putLong(MARKER, 1)
                .array();
        if (!oneIn(data, 6)) {
            Fuzzing.write(socket, right);
            return true;
        }
        right[data.consumeInt(0, right.length - 1)] = data.consumeByte();
        victim.receiveAnything(MOST_FRAMES);
        Fuzzing.write(socket, Arrays.copyOf(Fuzzing.damage(data, right), oneIn(data, 4) ? data.consumeInt(0, 40) : 40));
        Fuzzing.finish(socket, data.consumeBytes(64));
        return false;
    }

    private void playFrames(Socket socket) throws Exception {
        long written = 0;
        for (int count = 0; count < MOST_FRAMES && data.remainingBytes() > 0; count++) {
            byte[] frame = Fuzzing.damage(data, frame());
            if (written <= UNREAD_LIMIT && written + frame.length > UNREAD_LIMIT) {
                victim.receiveAnything(MOST_FRAMES);
            }
            written += frame.length;
            int cut = oneIn(data, 4) ? Math.min(frame.length, data.consumeInt(0, 255)) : 0;
            Fuzzing.write(socket, Arrays.copyOf(frame, cut));
            victim.turn();
            if (oneIn(data, 4)) {
                victim.act(data);
            }
            Fuzzing.write(socket, Arrays.copyOfRange(frame, cut, frame.length));
        }
        victim.receiveAnything(MOST_FRAMES);
        Fuzzing.finish(socket, new byte[0]);
        victim.awaitDeparture();
    }

    private byte[] frame() {
        int size = Fuzzing.size(data);
        int choice = data.consumeInt(0, 7);
        if (choice > 4 && !owed.isEmpty()) {
            Owed answer = owed.remove();
            Header header = new Header();
            header.length = twist(data, answer.length());
            return encode(answer.op(), answer.opData(), header);
        } else if (choice == 2) {
            return encode(Frame.READ_REQUEST, 0, Requests.of(data, Header.READ, size));
        } else if (choice == 3) {
            return encode(Frame.WRITE_REQUEST, 0, Requests.of(data, Header.WRITE, size));
        }
        Header message = Requests.of(data, Header.MESSAGE, size);
        if (choice == 4 && version > 0) {
            if (message.tag == 0) {
                owed.addFirst(new Owed(Frame.CLEARED_DATA, nextId, size));
            }
            message.length = twist(data, size);
            return encode(Frame.READY, nextId++, message);
        }
        return encode(message.has(Header.TAGGED) ? Frame.TAGGED_SEND : Frame.UNTAGGED, 0, message);
    }

    private byte[] encode(int rightOp, int opData, Header header) {
        int op = oneIn(data, 32) ? data.consumeInt(0, Frame.CLEARED_DATA + 1) : rightOp;
        ByteBuffer bytes = ByteBuffer.allocate(Frame.MAX_SIZE + Long.BYTES).order(order);
        int end = Frame.encode(bytes, 0, op, twist(data, opData), 0, header);
        bytes.putLong(Long.BYTES, twist(data, bytes.getLong(Long.BYTES)));
        int payload = Math.max(0, Math.min(Frame.payloadSize(op, header), Victim.ROOM));
        return Arrays.copyOf(bytes.array(), end + payload);
    }
}
