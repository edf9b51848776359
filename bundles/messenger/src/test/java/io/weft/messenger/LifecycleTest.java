package io.weft.messenger;

import static io.weft.messenger.Fixture.ANY_PORT;
import static io.weft.messenger.Fixture.NOTHING;
import static io.weft.messenger.Fixture.OPTIONS;
import static io.weft.messenger.Fixture.PATIENCE;
import static io.weft.messenger.Fixture.await;
import static io.weft.messenger.Fixture.bytes;
import static io.weft.messenger.Fixture.failureOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(120)
class LifecycleTest {
    @RegisterExtension
    final Fixture fixture = new Fixture();

    private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

    @Test
    void upMessagesAndDownAreHeardInOrderAndCloseDeliversWhatWasSent() throws Exception {
        Messenger server = fixture.open();
        server.onPeerUp(peer -> {
            throw new IllegalStateException("thrown on purpose");
        });
        server.onPeerUp(peer -> heard.add("up"));
        server.onMessage(1, message -> heard.add(message.text()));
        server.onPeerDown((peer, failure) -> heard.add("down " + failure.code()));
        Messenger client = fixture.open(OPTIONS.withLinger(PATIENCE));
        Peer peer = client.connect(server.listen(ANY_PORT)).get();
        var sends = CompletableFuture.allOf(peer.send(1, bytes("a")), peer.send(1, bytes("b")));
        client.close();

        assertThat(sends).isCompleted();
        assertThat(List.of(heard.take(), heard.take(), heard.take(), heard.take()))
                .containsExactly("up", "a", "b", "down DISCONNECTED");
        assertThat(peer.isUp()).isFalse();
        assertThat(server.peers()).isEmpty();
        assertThat(failureOf(peer.send(1, NOTHING)).code()).isEqualTo(ErrorCode.CLOSED);
        assertThat(failureOf(client.connect(peer.address())).code()).isEqualTo(ErrorCode.CLOSED);
    }

    @Test
    void aHandlerThatClosesItsMessengerStillReplies() throws Exception {
        Messenger server = fixture.open(OPTIONS.withLinger(PATIENCE));
        server.onRequest(1, request -> {
            server.close();
            return bytes("bye");
        });
        Peer peer = fixture.connect(server.listen(ANY_PORT));
        assertThat(peer.request(1, NOTHING).get()).isEqualTo(bytes("bye"));
        await("the peer goes down", () -> !peer.isUp());
    }

    @Test
    void closingInterruptsAHandlerThatOutlastsTheLinger() throws Exception {
        Messenger server = fixture.open(OPTIONS.withLinger(Duration.ZERO));
        server.onPeerDown((peer, failure) -> heard.add("down"));
        server.onMessage(1, message -> {
            heard.add("entered");
            try {
                new CountDownLatch(1).await();
            } finally {
                heard.add("interrupted");
            }
        });
        var send = fixture.connect(server.listen(ANY_PORT)).send(1, NOTHING);
        assertThat(heard.take()).isEqualTo("entered");
        server.close();
        assertThat(List.of(heard.take(), heard.take())).containsExactlyInAnyOrder("interrupted", "down");
        assertThat(failureOf(send).code()).isEqualTo(ErrorCode.DISCONNECTED);
    }

    @Test
    void connectingToAClosedListenerSaysWhere() throws Exception {
        Messenger server = fixture.open();
        Address address = server.listen(ANY_PORT);
        server.close();
        WeftException failure = failureOf(fixture.open().connect(address));
        assertThat(failure.code()).isEqualTo(ErrorCode.UNREACHABLE);
        assertThat(failure.getMessage())
                .startsWith("cannot connect to " + address)
                .containsOnlyOnce("cannot connect")
                .containsIgnoringCase("refused");
    }

    @Test
    void aPeerPastTheLimitIsToldSo() throws Exception {
        Messenger server = fixture.open(OPTIONS.withPeers(1));
        Address address = server.listen(ANY_PORT);
        Peer first = fixture.connect(address);
        Messenger second = fixture.open();
        assertThat(failureOf(second.connect(address))).hasMessageContaining("limit of 1 peers");
        first.close();
        await(
                "there is room again",
                () -> second.connect(address)
                        .handle((peer, full) -> peer != null)
                        .join());
    }

    @Test
    void optionsOutOfRangeAreRefused() {
        assertThatThrownBy(() -> OPTIONS.withMessageSize(0)).hasMessageContaining("messageSize must be 1 to");
        assertThatThrownBy(() -> OPTIONS.withTimeout(Duration.ZERO)).hasMessageContaining("positive");
    }
}
