package io.weft.link;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.api.Address;
import io.weft.api.CompletionLevel;
import io.weft.api.Completions;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.EndpointType;
import io.weft.api.Event;
import io.weft.api.Operation;
import io.weft.api.Weft;
import io.weft.itests.faults.Fuzzing;
import io.weft.itests.faults.Station;
import io.weft.itests.faults.Victim;
import io.weft.spi.Setting;
import io.weft.spi.Settings;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;

/**
 * Plays to a link listener: a damaged handshake, or else, as a peer that has the secret, frames on a rail and then
 * control messages. A listener dials nobody, so no address in the input is ever used.
 */
public final class LinkFuzzer {
    private static final byte[] NONCE = new byte[ControlMessage.NONCE_SIZE];
    private static final Secret SECRET = Secret.load(new Settings() {
        @Override
        public <T> T get(Setting<T> setting) {
            return setting.parse(Station.SECRET);
        }
    });

    private final FuzzedDataProvider data;
    private final Socket control;
    private long sequence;

    private LinkFuzzer(FuzzedDataProvider data, Socket control) {
        this.data = data;
        this.control = control;
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider data) throws Exception {
        try (Victim victim = new Victim(Station.hints("link").withSetting("link.rails", "tcp"));
                Socket control = Fuzzing.dial(victim.address())) {
            new LinkFuzzer(data, control).play(victim);
        }
    }

    private static byte[] message(ControlMessage.Type type, Consumer<ByteBuffer> body) {
        return ControlMessage.encode(out -> ControlMessage.putBlob(
                out, ControlMessage.encode(inner -> body.accept(inner.put((byte) type.ordinal())))));
    }

    private ByteBuffer expect(ControlMessage.Type type) throws IOException {
        DataInputStream in = new DataInputStream(control.getInputStream());
        ByteBuffer body = ByteBuffer.wrap(in.readNBytes(in.readUnsignedShort()));
        assertThat(ControlMessage.getEnum(body, ControlMessage.Type.values())).isEqualTo(type);
        return body;
    }

    private void play(Victim victim) throws Exception {
        int stage = data.consumeInt(0, 11);
        byte[] hello = message(
                ControlMessage.Type.HELLO,
                out -> ControlMessage.putBlob(out.putInt(ControlMessage.MAGIC).put(ControlMessage.VERSION), NONCE));
        if (stage == 11) {
            control.getOutputStream().write(Fuzzing.damage(data, hello));
            Fuzzing.finish(control, data.consumeRemainingAsBytes());
            return;
        }
        control.getOutputStream().write(hello);
        byte[] theirNonce = ControlMessage.getNonce(expect(ControlMessage.Type.CHALLENGE));
        Introduction self = Introduction.dial(1, new Address(LinkProvider.SCHEME, "127.0.0.1", control.getLocalPort()));
        byte[] claim = stage == 10 ? Fuzzing.damage(data, self.encode()) : self.encode();
        byte[] proof = message(
                ControlMessage.Type.PROOF,
                out -> ControlMessage.putBlob(
                        ControlMessage.putBlob(out, claim), SECRET.prove("dial", NONCE, theirNonce, claim)));
        if (stage >= 9) {
            Fuzzing.finish(control, Fuzzing.damage(data, proof));
            return;
        }
        control.getOutputStream().write(proof);
        expect(ControlMessage.Type.WELCOME);
        Advert rail = Advert.decode(expect(ControlMessage.Type.RAILS)).get(0);
        victim.engage();
        byte[] ticket = Ticket.issue(SECRET.derive(NONCE, theirNonce), self.session(), 1, 0, rail.id())
                .encode();
        try (Domain domain = Weft.registry().openDomain(Station.hints("tcp").withType(EndpointType.CONNECTED));
                Endpoint path = domain.connect(rail.address(), ticket, EndpointOptions.defaults())) {
            Station.await(path, Event.Connected.class);
            playFrames(path);
            Fuzzing.finish(control, controlMessages());
        }
    }

    private void playFrames(Endpoint path) throws InterruptedException {
        send(path, Wire.word(Wire.STATUS | Wire.HEARD, 0, 0), 1 << 20, new byte[0]);
        send(path, Wire.word(Wire.START, 1, 0), 0, new byte[0]);
        // The victim's own frames are under way once its start has come.
        ByteBuffer room = ByteBuffer.allocate(Wire.LONGEST_FRAME);
        Completions batch = path.completions().newBatch(1);
        do {
            path.receiveTagged(room, 0, room.capacity(), Endpoint.ANY_PEER, 0, -1, 0);
            assertThat(path.completions().poll(batch, Station.PATIENCE)).isEqualTo(1);
        } while (Wire.kind(batch.data(0)) != Wire.START);

        for (int count = data.consumeInt(0, 8); count > 0; count--) {
            int kind = data.pickValue(new int[] {
                Wire.FRAME,
                Wire.FRAME,
                Wire.FRAME,
                Wire.MESSAGE,
                Wire.MESSAGE | Wire.TAGGED,
                Wire.PIECE,
                Wire.START,
                Wire.STATUS,
                7
            });
            long number = Wire.kind(kind) <= Wire.PIECE ? sequence++ : data.consumeInt(0, 3);
            long word = Wire.word(kind, number, data.consumeInt(0, 5))
                    ^ (data.consumeInt(0, 15) == 15 ? data.consumeLong() : 0);
            byte[] payload = kind == Wire.FRAME
                    ? Fuzzing.exchangeFrame(data, Wire.EAGER_LIMIT)
                    : new byte[Math.floorMod(Fuzzing.number(data), 70_000)];
            if (!send(path, word, Fuzzing.number(data), payload)) {
                return;
            }
        }
    }

    /** Returns once the victim has the frame, and says whether the path is still up. */
    private static boolean send(Endpoint path, long word, long tag, byte[] payload) throws InterruptedException {
        Operation frame = new Operation().send(Endpoint.ANY_PEER).buffer(ByteBuffer.wrap(payload), 0, payload.length);
        path.post(frame.tag(tag).data(word).completeAt(CompletionLevel.TRANSMIT));
        int count = path.completions().poll(path.completions().newBatch(1), Station.PATIENCE);
        assertThat(count).as("the frame is taken, or the path is dropped").isNotZero();
        return count > 0;
    }

    private byte[] controlMessages() throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (int count = 0; count < 8 && data.remainingBytes() > 0; count++) {
            ControlMessage.Type type = data.pickValue(ControlMessage.Type.values());
            all.write(Fuzzing.damage(data, message(type, out -> {
                switch (type) {
                    case RAILS ->
                        Advert.encode(List.of(new Advert(1, 1, "tcp", Address.parse("tcp://127.0.0.1:0"))), out);
                    case STATUS ->
                        out.put(data.consumeByte())
                                .putLong(Fuzzing.number(data))
                                .putLong(Fuzzing.number(data));
                    default -> out.putLong(Fuzzing.number(data)).putLong(Fuzzing.number(data));
                }
            })));
        }
        return all.toByteArray();
    }
}
