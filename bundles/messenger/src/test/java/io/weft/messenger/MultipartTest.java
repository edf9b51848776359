package io.weft.messenger;

import static io.weft.messenger.Fixture.ANY_PORT;
import static io.weft.messenger.Fixture.NOTHING;
import static io.weft.messenger.Fixture.OPTIONS;
import static io.weft.messenger.Fixture.bytes;
import static io.weft.messenger.Fixture.failureOf;
import static io.weft.testing.Await.PATIENCE;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.weft.api.ErrorCode;
import io.weft.api.Hints;
import io.weft.testing.Bytes;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests and replies in several arrays. */
@Timeout(120)
class MultipartTest {
    private static final int ECHO = 1;
    private static final int[] SIZES = {0, 1, 100, 4000, 8168, 256 << 10, 700_000};

    @RegisterExtension
    final Fixture fixture = new Fixture();

    private final Messenger server = fixture.open();

    private Peer connect(MessengerOptions options) throws Exception {
        server.onMultipartRequest(ECHO, 1, 8, (from, parts) -> completedFuture(parts));
        return fixture.open(options).connect(server.listen(ANY_PORT)).get();
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void partsArriveAsTheyWereCut(String rail) throws Exception {
        Peer peer = connect(OPTIONS.withHints(Hints.any().withSetting("link.rails", rail)));
        Random random = Bytes.seeded();
        for (int round = 0; round < 200; round++) {
            int sizes = 1 + round % SIZES.length;
            List<byte[]> sent = Stream.generate(() -> Bytes.content(random.nextLong(), SIZES[random.nextInt(sizes)]))
                    .limit(1 + random.nextInt(round % 3 == 0 ? Peer.MOST_PARTS : 4))
                    .toList();
            List<byte[]> echoed = round % 2 == 0
                    ? peer.call(ECHO, sent, PATIENCE)
                    : peer.request(ECHO, sent, PATIENCE).get();
            assertThat(Arrays.deepEquals(echoed.toArray(), sent.toArray()))
                    .as("round %d", round)
                    .isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 300_000})
    void aSideThatTakesOneArrayGetsThePartsJoined(int size) throws Exception {
        List<byte[]> parts = List.of(bytes("<"), bytes("x".repeat(size)), bytes(">"));
        byte[] joined = bytes("<" + "x".repeat(size) + ">");
        server.onRequest(2, Message::bytes);
        server.onMultipartRequest(3, 1, 0, (from, request) -> CompletableFuture.supplyAsync(() -> parts));
        Peer peer = connect(OPTIONS);

        assertThat(peer.call(2, parts, PATIENCE)).containsExactly(joined);
        assertThat(peer.call(3, NOTHING)).isEqualTo(joined);
    }

    @Test
    void theArraysAreTheSendersAgainOnceARequestReturns() throws Exception {
        byte[] large = Bytes.pattern(1 << 20);
        var reply = connect(OPTIONS).request(ECHO, List.of(NOTHING, large), PATIENCE);
        Arrays.fill(large, (byte) 0);
        Bytes.assertSameBytes(reply.get().get(1), Bytes.pattern(large.length));
    }

    @Test
    void tooManyPartsOrBytesFailThatRequestAlone() throws Exception {
        List<byte[]> tooMany = Collections.nCopies(Peer.MOST_PARTS + 1, NOTHING);
        server.onMultipartRequest(2, 1, 0, (from, request) -> completedFuture(tooMany));
        Peer peer = connect(OPTIONS.withMessageSize(112));

        assertThatIllegalArgumentException().isThrownBy(() -> peer.call(ECHO, List.of(), PATIENCE));
        assertThatIllegalArgumentException().isThrownBy(() -> peer.request(ECHO, tooMany, PATIENCE));
        assertThat(failureOf(peer.request(2, NOTHING))).hasMessageContaining("from 1 to 64 parts, not 65");
        assertThat(failureOf(peer.request(ECHO, List.of(new byte[100], new byte[1]), PATIENCE))
                        .code())
                .isEqualTo(ErrorCode.LIMIT);
        assertThat(peer.call(ECHO, List.of(new byte[100], NOTHING), PATIENCE)).hasSize(2);
    }
}
