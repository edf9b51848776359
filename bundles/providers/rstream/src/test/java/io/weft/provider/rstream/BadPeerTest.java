package io.weft.provider.rstream;

import static io.weft.provider.rstream.Opener.NO_DATA;
import static io.weft.testing.Await.PATIENCE;
import static io.weft.testing.Bytes.pattern;
import static io.weft.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Address;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.PassiveEndpoint;
import io.weft.api.Weft;
import io.weft.api.WeftException;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamListener;
import io.weft.api.stream.StreamOptions;
import io.weft.testing.Await;
import io.weft.testing.Bytes;
import io.weft.testing.Command;
import io.weft.testing.Program;
import io.weft.testing.Station;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Peers that lie, played by plain connected endpoints, and one that is killed. */
@Timeout(120)
class BadPeerTest {
    private static final int RING = 4096;
    private static final StreamOptions OPTIONS = StreamOptions.defaults().withReceiveBufferSize(RING);
    private static final byte[] GREETING = new Greeting(0, 1, RING, 4, false).followedBy(NO_DATA);

    private record Liar(Station puppet, Greeting victims, StreamEndpoint victim) {
        void send(byte[] message) {
            puppet.send(puppet.peer, message);
        }

        void write(int index, int length, long keyOffset) {
            puppet.post(
                    puppet.op.write(puppet.peer).remote(victims.address() + index, length, victims.key() + keyOffset),
                    ByteBuffer.allocate(length));
        }
    }

    @RegisterExtension
    final Opener opener = new Opener();

    private final ByteBuffer buffer = ByteBuffer.allocate(2 * RING);

    private static byte[] notice(int written, int freed, int credits, int flags, int inline) {
        return ByteBuffer.allocate(Notice.INLINE + inline)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(written)
                .putInt(freed)
                .putChar((char) credits)
                .putChar((char) flags)
                .array();
    }

    private Station call(String lower, StreamListener listener, byte[] greeting) {
        Station puppet = opener.puppet(lower);
        puppet.connect(listener.address(), greeting);
        return puppet;
    }

    private StreamListener listen(String lower) {
        return opener.listen(Opener.hints(lower), OPTIONS, 8);
    }

    private Liar liar(String lower, StreamListener listener) throws InterruptedException {
        Station puppet = call(lower, listener, GREETING);
        return new Liar(
                puppet, Greeting.read(puppet.event(Event.Connected.class).data()), opener.accept(listener));
    }

    private void assertDropped(StreamEndpoint victim, String reason) throws InterruptedException {
        assertThat(victim.awaitReadable(PATIENCE)).isTrue();
        assertThatThrownBy(() -> victim.read(buffer, 0, 1)).hasMessageContaining(reason);
        assertRefused(ErrorCode.PROTOCOL, () -> victim.write(buffer, 0, 1));
    }

    @ParameterizedTest
    @MethodSource(Opener.RING_LOWERS)
    void aBadNoticeEndsThatStreamAloneAndKeepsItsEarlierBytes(String lower) throws Exception {
        StreamListener listener = listen(lower);
        StreamEndpoint honest = opener.connect(lower, listener.address(), OPTIONS);
        StreamEndpoint bystander = opener.accept(listener);
        List<Map.Entry<String, byte[]>> lies = List.of(
                Map.entry("bad length", new byte[0]),
                Map.entry("bad length", new byte[Notice.INLINE - 1]),
                Map.entry("bad length", new byte[Notice.MAX_SIZE + 1]),
                Map.entry("bad length", new byte[100_000]),
                Map.entry("past its window", notice(RING, 0, 0, 0, 0)),
                Map.entry("past its window", notice(-1, 0, 0, 0, 0)),
                Map.entry("past its window", notice(0, 0, 0, 0, 5)),
                Map.entry("not as long as its bytes", notice(9, 0, 0, 0, 5)),
                Map.entry("never written", notice(0, 1, 0, 0, 0)),
                Map.entry("never written", notice(0, -1, 0, 0, 0)),
                Map.entry("never used", notice(0, 0, 1, 0, 0)),
                Map.entry("never sent", notice(0, 0, 0, Notice.END_SEEN, 0)),
                Map.entry("unknown flags", notice(0, 0, 0, 0x8000, 0)));

        for (var lie : lies) {
            Liar liar = liar(lower, listener);
            liar.send(notice(3, 0, 0, 0, 3));
            liar.send(lie.getValue());

            assertThat(Opener.read(liar.victim(), 3)).hasSize(3);
            assertDropped(liar.victim(), lie.getKey());
        }

        Opener.write(honest, pattern(1000));
        assertThat(Opener.read(bystander, 1000)).isEqualTo(pattern(1000));
    }

    @ParameterizedTest
    @CsvSource({"tcp, 1, 10, 0", "tcp, 0, 4097, 0", "tcp, 0, 10, 1", "tcp, -1, 10, 0", "tcp, 8190, 10, 0"})
    void aWriteToAnythingButTheNextFreeBytesIsRefused(String lower, int index, int length, int key) throws Exception {
        Liar liar = liar(lower, listen(lower));

        liar.write(index, length, key);

        assertDropped(liar.victim(), "broke the protocol");
    }

    @Test
    void randomNoticesNeverGiveMoreThanWasAnnouncedNorBreakTheProvider() throws Exception {
        Random random = Bytes.seeded();
        StreamListener listener = listen("shm");
        for (int round = 0; round < 30; round++) {
            Liar liar = liar("shm", listener);
            Opener.write(liar.victim(), new byte[100]);
            int announced = 0;
            for (int i = 0; i < 20; i++) {
                int inline = random.nextBoolean() ? 0 : random.nextInt(Notice.MAX_INLINE);
                byte[] message = notice(inline == 0 ? random.nextInt(500) : inline, random.nextInt(8), 0, 0, inline);
                if (random.nextInt(8) == 0) {
                    message[random.nextInt(Notice.INLINE)] ^= (byte) (1 << random.nextInt(8));
                }
                int written = Notice.field(ByteBuffer.wrap(message), Notice.WRITTEN);
                announced += written > 0 && written <= RING ? written : 0;
                liar.send(message);
            }
            liar.send(new byte[1]);

            assertThat(failureOfWrites(liar.victim())).isEqualTo(ErrorCode.PROTOCOL);
            assertThat(liar.victim().readable()).isBetween(0, Math.min(announced, RING));
        }
    }

    private ErrorCode failureOfWrites(StreamEndpoint stream) {
        try {
            Await.until("a write fails", () -> stream.write(buffer, 0, 0) != 0);
            throw new AssertionError("an empty write took bytes");
        } catch (WeftException fault) {
            return fault.code();
        }
    }

    static Stream<byte[]> badGreetings() {
        byte[] oldVersion = GREETING.clone();
        oldVersion[22] = 2;
        return Stream.of(
                NO_DATA,
                oldVersion,
                new Greeting(0, 1, 0, 4, false).followedBy(NO_DATA),
                new Greeting(0, 1, -1, 4, false).followedBy(NO_DATA),
                new Greeting(0, 1, RING, 0, false).followedBy(NO_DATA));
    }

    @ParameterizedTest
    @MethodSource("badGreetings")
    void aBadGreetingFailsTheConnectionOnEitherSide(byte[] greeting) throws Exception {
        Endpoint caller = call("tcp", listen("tcp"), greeting).endpoint;
        assertThat(((Event.ConnectionFailed) caller.events().poll(PATIENCE))
                        .failure()
                        .code())
                .isEqualTo(ErrorCode.REJECTED);

        PassiveEndpoint plain = opener.keep(caller.domain().listen(EndpointOptions.defaults()));
        StreamEndpoint stream = opener.connect("tcp", plain.address(), OPTIONS);
        opener.keep(Opener.nextRequest(plain).accept(greeting, EndpointOptions.defaults()));
        assertRefused(ErrorCode.PROTOCOL, () -> stream.awaitConnected(PATIENCE));
    }

    @ParameterizedTest
    @MethodSource(Opener.LOWERS)
    void aKilledPeersBytesAreReadAndThenTheStreamFailsRatherThanEnds(String lower) throws Exception {
        StreamListener listener = listen(lower);
        try (Program peer =
                Command.java(Doomed.class.getName(), lower, listener.address()).start()) {
            StreamEndpoint stream = opener.accept(listener);
            Await.until("the ring is full", () -> stream.readable() == RING);
            Future<?> writer = Opener.blockedIn(() -> {
                Opener.write(stream, new byte[1 << 20]);
                return null;
            });

            peer.kill();

            assertThatThrownBy(writer::get).hasCauseInstanceOf(IOException.class);
            assertThat(Opener.read(stream, RING)).isEqualTo(Arrays.copyOf(pattern(1 << 20), RING));
            assertThatThrownBy(() -> Opener.read(stream, 1)).isInstanceOf(IOException.class);
        }
    }

    /** Writes more than is ever read, until it is killed or its stream fails. */
    static final class Doomed {
        public static void main(String[] arguments) throws IOException {
            Domain domain = Weft.registry().openDomain(Opener.hints(arguments[0]));
            Opener.write(domain.connectStream(Address.parse(arguments[1]), NO_DATA, OPTIONS), pattern(1 << 20));
        }
    }
}
