package io.weft.link;

import static io.weft.itests.fuzz.Fuzzing.oneIn;
import static io.weft.itests.fuzz.Fuzzing.twist;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.api.Address;
import io.weft.itests.fuzz.Fuzzing;
import io.weft.itests.fuzz.Puppet;
import io.weft.itests.fuzz.Victim;
import io.weft.spi.Setting;
import io.weft.spi.Settings;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;

/**
 * Plays to a link endpoint, as its caller or as the one it calls: a handshake, and then, as a peer that has the secret,
 * control messages and frames. The only rail is the fuzzer's own, so no address in the input is ever dialled.
 */
public final class LinkFuzzer {
    private static final byte[] NONCE = new byte[ControlMessage.NONCE_SIZE];
    private static final Secret SECRET = Secret.load(new Settings() {
        @Override
        public <T> T get(Setting<T> setting) {
            return setting.parse(Fuzzing.SECRET);
        }
    });

    private final FuzzedDataProvider data;
    private final Victim victim;
    private final PuppetRail rail;
    private final Socket control;

    private LinkFuzzer(FuzzedDataProvider data, Victim victim, PuppetRail rail, Socket control) {
        this.data = data;
        this.victim = victim;
        this.rail = rail;
        this.control = control;
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider data) throws Exception {
        PuppetRail rail = new PuppetRail(data);
        Puppet.playing(rail);
        try (Victim victim = new Victim(Fuzzing.hints("link").withSetting("link.rails", Puppet.NAME))) {
            if (oneIn(data, 3)) {
                try (ServerSocket listener = Fuzzing.listen()) {
                    victim.dial(new Address(LinkProvider.SCHEME, "127.0.0.1", listener.getLocalPort()));
                    try (Socket control = Fuzzing.accept(listener)) {
                        new LinkFuzzer(data, victim, rail, control).answer();
                    }
                }
            } else {
                try (Socket control = Fuzzing.dial(victim.address())) {
                    new LinkFuzzer(data, victim, rail, control).call();
                }
            }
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

    private byte[] spoil(byte[] bytes) {
        bytes[data.consumeInt(0, bytes.length - 1)] = data.consumeByte();
        return Fuzzing.damage(data, bytes);
    }

    /** Returns whether the message was whole. If not, any bytes follow it, and then the end. */
    private boolean say(byte[] message) throws IOException {
        if (!oneIn(data, 12)) {
            Fuzzing.write(control, message);
            return true;
        }
        Fuzzing.write(control, spoil(message));
        Fuzzing.finish(control, data.consumeBytes(64));
        return false;
    }

    /** As {@link #say}, for a statement and its proof. The proof may be right for a statement that is damaged. */
    private boolean prove(ControlMessage.Type type, byte[] statement, String role, byte[] first, byte[] second)
            throws IOException {
        boolean spoilt = oneIn(data, 10);
        byte[] proof = SECRET.prove(role, first, second, spoilt ? spoil(statement) : statement);
        byte[] message = message(type, out -> ControlMessage.putBlob(ControlMessage.putBlob(out, statement), proof));
        if (spoilt) {
            Fuzzing.finish(control, message);
        }
        return !spoilt && say(message);
    }

    private void call() throws Exception {
        if (!say(message(
                ControlMessage.Type.HELLO,
                out -> ControlMessage.putBlob(out.putInt(ControlMessage.MAGIC).put(ControlMessage.VERSION), NONCE)))) {
            return;
        }
        byte[] theirNonce = ControlMessage.getNonce(expect(ControlMessage.Type.CHALLENGE));
        Address own = new Address(LinkProvider.SCHEME, "127.0.0.1", control.getLocalPort());
        Introduction self = new Introduction(Introduction.Purpose.DIAL, 1, 1, own, new byte[0]);
        if (prove(ControlMessage.Type.PROOF, self.encode(), "dial", NONCE, theirNonce)) {
            expect(ControlMessage.Type.WELCOME);
            Advert advert = Advert.decode(expect(ControlMessage.Type.RAILS)).get(0);
            victim.engage();
            rail.join(SECRET.derive(NONCE, theirNonce), self.session(), advert.id());
            converse();
        }
    }

    private void answer() throws Exception {
        byte[] theirNonce =
                ControlMessage.getNonce(expect(ControlMessage.Type.HELLO).position(1 + Integer.BYTES + 1));
        if (!say(message(ControlMessage.Type.CHALLENGE, out -> ControlMessage.putBlob(out, NONCE)))) {
            return;
        }
        expect(ControlMessage.Type.PROOF);
        byte[] welcome = ControlMessage.encode(
                out -> ControlMessage.putBlob(out.put((byte) 0).putLong(1).putChar((char) 0), new byte[0]));
        if (prove(ControlMessage.Type.WELCOME, welcome, "welcome", theirNonce, NONCE)
                && say(controlMessage(ControlMessage.Type.RAILS))) {
            rail.join(SECRET.derive(theirNonce, NONCE), 0, 0);
            while (!rail.wasDialled()) {
                victim.turn();
                Thread.onSpinWait();
            }
            converse();
        }
    }

    private void converse() throws IOException {
        Puppet.run(rail::openPath, victim::turn);
        victim.turn();
        while (data.remainingBytes() > 0) {
            switch (data.consumeInt(0, 15)) {
                case 13, 14 -> victim.act(data);
                case 15 -> Fuzzing.write(control, Fuzzing.damage(data, controlMessage(nextType())));
                default -> Puppet.run(rail::step, victim::turn);
            }
        }
        Fuzzing.finish(control, controlMessage(ControlMessage.Type.GOODBYE));
    }

    private ControlMessage.Type nextType() {
        return oneIn(data, 8)
                ? data.pickValue(ControlMessage.Type.values())
                : data.pickValue(new ControlMessage.Type[] {
                    ControlMessage.Type.STATUS,
                    ControlMessage.Type.STATUS,
                    ControlMessage.Type.RAILS,
                    ControlMessage.Type.PATH_CLOSED
                });
    }

    private byte[] controlMessage(ControlMessage.Type type) {
        return message(type, out -> {
            switch (type) {
                case RAILS -> Advert.encode(List.of(new Advert(1, twist(data, 1L), Puppet.NAME, Puppet.PEER)), out);
                case STATUS ->
                    out.put(data.consumeByte())
                            .putLong(twist(data, rail.received))
                            .putLong(twist(data, 1L << 20));
                case PATH_CLOSED -> out.putLong(data.consumeInt(0, 3)).put((byte) data.consumeInt(0, 1));
                default -> out.putLong(twist(data, rail.received)).putLong(twist(data, 0L));
            }
        });
    }
}
