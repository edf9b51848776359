package io.weft.provider.rstream;

import static io.weft.provider.rstream.Opener.NO_DATA;
import static io.weft.provider.rstream.Opener.read;
import static io.weft.provider.rstream.Opener.write;
import static io.weft.testing.Await.PATIENCE;
import static io.weft.testing.Bytes.pattern;
import static io.weft.testing.Refusals.assertRefused;
import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Address;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.Hints;
import io.weft.api.PassiveEndpoint;
import io.weft.api.Weft;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamListener;
import io.weft.api.stream.StreamOptions;
import io.weft.api.stream.StreamSelector;
import io.weft.spi.StreamProtocol.Frame;
import io.weft.spi.StreamProtocol.Opening;
import io.weft.testing.Await;
import io.weft.testing.Station;
import io.weft.testing.ThisProcess;
import java.lang.management.ManagementFactory;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Streams on link, which share a session, and the selector. */
@Timeout(120)
class SessionsTest {
    private static final StreamOptions DEFAULTS = StreamOptions.defaults();
    private static final StreamOptions MOVABLE = DEFAULTS.withMovable(true);
    private static final Hints LINK = Opener.hints("link");
    private static final SessionFrames FRAMES = new SessionFrames();
    private static final byte[] VERSION = {0, 0, 0, 4};

    @RegisterExtension
    final Opener opener = new Opener();

    private final Domain callers = opener.domain(LINK);
    private final StreamListener listener = opener.listen(LINK, DEFAULTS, 100);

    private Opener.Pair pair(StreamOptions options) throws InterruptedException {
        StreamEndpoint caller = opener.connect(callers, listener.address(), options);
        assertThat(caller.awaitConnected(PATIENCE)).isTrue();
        return new Opener.Pair(caller, opener.accept(listener));
    }

    private static long heap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    @Test
    void tenThousandIdleStreamsTakeLittleMemoryNoDescriptorAndDistinctAddresses() throws Exception {
        pair(DEFAULTS);
        long descriptors = ThisProcess.unnamedDescriptors();
        long before = heap();
        List<Opener.Pair> pairs = new ArrayList<>();
        while (pairs.size() < 10_000) {
            List<StreamEndpoint> calls = Stream.generate(() -> opener.connect(callers, listener.address(), DEFAULTS))
                    .limit(500)
                    .toList();
            for (StreamEndpoint caller : calls) {
                pairs.add(new Opener.Pair(caller, opener.accept(listener)));
            }
        }
        for (Opener.Pair pair : pairs) {
            write(pair.caller(), pattern(100));
        }
        for (Opener.Pair pair : pairs) {
            assertThat(read(pair.callee(), 100)).isEqualTo(pattern(100));
        }
        long each = (heap() - before) / (2L * pairs.size());
        System.out.println("an idle stream's end takes " + each + " bytes");
        assertThat(each).isLessThan(8 << 10);
        // The session's rails may have been connecting.
        assertThat(ThisProcess.unnamedDescriptors()).isLessThan(descriptors + 20);
        Set<Address> seen = pairs.stream().map(pair -> pair.callee().peer()).collect(Collectors.toSet());
        assertThat(seen.size()).isEqualTo(pairs.size());
        assertThat(pairs.stream().filter(pair -> !seen.remove(pair.caller().address())))
                .isEmpty();
        pairs.forEach(pair -> List.of(pair.caller(), pair.callee()).forEach(StreamEndpoint::closeInBackground));
    }

    @Test
    void streamsThatNobodyReadsHoldBackNoOther() throws Exception {
        ByteBuffer flood = ByteBuffer.wrap(pattern(1 << 20));
        List<Opener.Pair> stuck = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            stuck.add(pair(DEFAULTS));
            assertThat(stuck.get(i).caller().write(flood, 0, 1 << 20)).isEqualTo(512 << 10);
        }
        Opener.Pair free = pair(DEFAULTS);
        write(free.caller(), pattern(1000));
        assertThat(read(free.callee(), 1000)).isEqualTo(pattern(1000));
        for (Opener.Pair pair : stuck) {
            assertThat(Arrays.mismatch(read(pair.callee(), 512 << 10), flood.array()))
                    .isEqualTo(512 << 10);
        }
    }

    @Test
    void aFloodPastTheMemoryLimitEndsItsStreamAlone() throws Exception {
        StreamListener tight =
                opener.listen(LINK.withSetting("memory.limit", "1 MiB"), DEFAULTS.withReceiveBufferSize(8 << 20), 1);
        StreamEndpoint flooder = opener.connect(callers, tight.address(), DEFAULTS);
        StreamEndpoint victim = opener.accept(tight);
        assertThatThrownBy(() -> write(flooder, new byte[16 << 20])).isInstanceOf(SocketException.class);
        assertThatThrownBy(() -> read(victim, 16 << 20)).hasMessageContaining("memory.limit");
        write(opener.connect(callers, tight.address(), DEFAULTS), pattern(10));
        assertThat(read(opener.accept(tight), 10)).isEqualTo(pattern(10));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMovedStreamHasEachByteOnceInBothDirections(boolean callerEnds) throws Exception {
        Opener.Pair pair = pair(MOVABLE);
        write(pair.caller(), pattern(70_000));
        Domain loop = opener.domain(LINK);
        StreamEndpoint successor = opener.keep(loop.takeOver(pair.callee()));
        assertThat(successor.write(ByteBuffer.wrap(pattern(9000)), 0, 9000)).isEqualTo(9000);
        try {
            write(pair.callee(), pattern(9000));
        } catch (SocketException movedAlready) {
            assertThat(movedAlready).hasMessageContaining("closed the stream");
        }
        assertThat(successor.awaitConnected(PATIENCE)).isTrue();
        if (callerEnds) {
            pair.caller().shutdownOutput();
        }
        pair.callee().abort();
        write(successor, pattern(10));
        successor.shutdownOutput();
        assertThat(read(pair.caller(), 9000)).isEqualTo(pattern(9000));
        assertThat(read(pair.caller(), 11)).isEqualTo(pattern(10));
        assertThat(read(successor, callerEnds ? 70_001 : 70_000)).isEqualTo(pattern(70_000));
        assertThat(successor.domain()).isSameAs(loop);
    }

    @Test
    void aStreamStaysIfItsCallerSaidSoOrHasClosedOrItWasRead() throws Exception {
        Domain loop = opener.domain(LINK);
        assertThat(loop.takeOver(pair(DEFAULTS).callee())).isNull();
        Opener.Pair used = pair(MOVABLE);
        write(used.caller(), pattern(2));
        read(used.callee(), 1);
        assertThat(loop.takeOver(used.callee())).isNull();
        Opener.Pair closed = pair(MOVABLE);
        closed.caller().close();
        assertThat(loop.takeOver(closed.callee())).isNull();
    }

    private static void say(Station puppet, Frame frame, Opening opening) {
        puppet.succeeds(puppet.post(
                puppet.op.send(puppet.peer).tag(FRAMES.tag(frame, 0, 1000)), ByteBuffer.wrap(FRAMES.write(opening))));
    }

    private static byte[] hear(Station puppet, Frame expected) {
        ByteBuffer bytes = ByteBuffer.allocate(100);
        long receive = puppet.post(puppet.op.receive(Station.ANY).tag(0).ignore(-1), bytes);
        assertThat(FRAMES.frame(puppet.succeeds(receive).tag())).isEqualTo(expected);
        return bytes.array();
    }

    @ParameterizedTest
    @CsvSource({"false, 0, ACCEPT", "false, 1, REJECT", "true, 0, REJECT"})
    void aCallerMovesOnlyForItsTokenAndUntilItsBytesCountAsDelivered(boolean ends, long tokenError, Frame answer)
            throws Exception {
        Station server = opener.puppet("link");
        PassiveEndpoint port = server.own(server.domain.listen(EndpointOptions.defaults()));
        StreamEndpoint caller = opener.connect(callers, port.address(), MOVABLE);
        server.accept(port);
        Opening opening = FRAMES.read(hear(server, Frame.OPEN));
        say(server, Frame.ACCEPT, new Opening(1, 0, 0, NO_DATA));
        assertThat(caller.awaitConnected(PATIENCE)).isTrue();
        if (ends) {
            caller.shutdownOutput();
        }

        Station loop = opener.puppet("link");
        loop.connect(new Address("weft", port.address().host(), opening.door()), VERSION);
        say(loop, Frame.JOIN, new Opening(0, 0, opening.token() + tokenError, NO_DATA));

        hear(loop, answer);
        caller.abort();
    }

    @Test
    void aMoveThatAPausedCallerMayYetTakeOutlastsTheConnectTimeout() throws Exception {
        Station paused = opener.puppet("link");
        PassiveEndpoint door = paused.own(paused.domain.listen(EndpointOptions.defaults()));
        Station caller = opener.puppet("link");
        caller.connect(listener.address(), VERSION);
        say(caller, Frame.OPEN, new Opening(0, door.address().port(), 7, NO_DATA));
        StreamEndpoint old = opener.accept(listener);
        Domain loop = opener.domain(LINK.withSetting("connect.timeout", "3s"));
        StreamEndpoint successor = opener.keep(loop.takeOver(old));
        paused.accept(door);
        hear(paused, Frame.JOIN);

        StreamEndpoint later = opener.connect(loop, door.address(), DEFAULTS);
        assertRefused(ErrorCode.TIMED_OUT, () -> later.awaitConnected(PATIENCE));
        say(paused, Frame.ACCEPT, new Opening(0, 0, 0, NO_DATA));

        assertThat(successor.awaitConnected(PATIENCE)).isTrue();
        List.of(old, successor).forEach(StreamEndpoint::abort);
    }

    private static Map<String, Integer> ready(StreamSelector<String> selector, Duration timeout)
            throws InterruptedException {
        Map<String, Integer> ready = new HashMap<>();
        assertThat(selector.select(ready::put, timeout)).isEqualTo(ready.size());
        return ready;
    }

    @ParameterizedTest
    @ValueSource(strings = {"link", "shm", "tcp"})
    void aSelectorReportsEachOperationOfInterestWhileItIsReady(String lower) throws Exception {
        StreamSelector<String> selector = opener.keep(Weft.registry().<String>openStreamSelector());
        StreamListener small = opener.listen(Opener.hints(lower), DEFAULTS.withReceiveBufferSize(64), 1);
        selector.register(small, "listener").interest(OP_ACCEPT);
        StreamEndpoint caller = opener.connect(lower, small.address(), DEFAULTS);
        StreamSelector.Key calling = selector.register(caller, "caller");
        assertThat(ready(selector, PATIENCE)).isEqualTo(Map.of("listener", OP_ACCEPT));
        StreamEndpoint callee = opener.accept(small);
        calling.interest(OP_CONNECT | OP_READ);
        assertThat(ready(selector, PATIENCE)).isEqualTo(Map.of("caller", OP_CONNECT));

        write(caller, pattern(64));
        calling.interest(OP_WRITE);
        StreamSelector.Key called = selector.register(callee, "callee");
        assertThat(ready(selector, Duration.ofMillis(20))).isEmpty();
        called.interest(OP_READ);
        assertThat(ready(selector, PATIENCE)).isEqualTo(Map.of("callee", OP_READ));
        assertThat(ready(selector, Duration.ZERO)).isEqualTo(Map.of("callee", OP_READ));
        called.cancel();
        Future<Map<String, Integer>> asleep = Opener.blockedIn(() -> ready(selector, PATIENCE));
        read(callee, 64);
        assertThat(asleep.get()).isEqualTo(Map.of("caller", OP_WRITE));

        caller.close();
        assertThat(ready(selector, PATIENCE)).isEqualTo(Map.of("caller", OP_WRITE));
        calling.cancel();
        selector.wakeUp();
        assertThat(ready(selector, PATIENCE)).isEmpty();
    }

    private Endpoint liar(int version) {
        Station puppet = opener.puppet("link");
        puppet.connect(
                listener.address(), ByteBuffer.allocate(4).putInt(version).array());
        return puppet.endpoint;
    }

    @ParameterizedTest
    @CsvSource({
        "DATA, 0, 1000, 0, past its window",
        "DATA, 1, 1000, 1, for no stream",
        "DATA, 0, 999, 1, took back room",
        "DATA, 0, 1000, 9000, is no frame",
        "OPEN, 0, 1000, 12, cannot have",
        "OPEN, 70000, 1000, 12, cannot have",
        "OPEN, 1, 1000, 11, too short",
        "OPEN, 1, 0, 12, bad window",
        "ACCEPT, 0, 1000, 12, out of place"
    })
    void aBadFrameEndsItsSessionAloneAndKeepsEarlierBytes(Frame frame, int stream, int limit, int length, String reason)
            throws Exception {
        Opener.Pair bystanders = pair(DEFAULTS);

        Endpoint liar = liar(4);
        ByteBuffer zeros = ByteBuffer.allocate(9000);
        liar.sendTagged(zeros, 0, 12, liar.connectedPeer(), FRAMES.tag(Frame.OPEN, 0, 1000), 0);
        StreamEndpoint victim = opener.accept(listener);
        liar.sendTagged(zeros, 0, 3, liar.connectedPeer(), FRAMES.tag(Frame.DATA, 0, 1000), 0);
        liar.sendTagged(zeros, 0, length, liar.connectedPeer(), FRAMES.tag(frame, stream, limit), 0);
        assertThat(read(victim, 3)).hasSize(3);
        assertThatThrownBy(() -> read(victim, 1)).hasMessageContaining(reason);
        Await.until("the liar is dropped", () -> liar.events().poll(PATIENCE) instanceof Event.Disconnected);
        write(bystanders.caller(), pattern(10));
        assertThat(read(bystanders.callee(), 10)).isEqualTo(pattern(10));
    }

    @Test
    void aPeerOfAnotherVersionIsRefusedAndBothAreNamed() throws Exception {
        Endpoint other = liar(5);
        assertThat(((Event.ConnectionFailed) other.events().poll(PATIENCE)).data())
                .containsExactly(0, 0, 0, 4);
        PassiveEndpoint newer = opener.keep(other.domain().listen(EndpointOptions.defaults()));
        StreamEndpoint stream = opener.connect(callers, newer.address(), DEFAULTS);
        Opener.nextRequest(newer).reject(new byte[] {0, 0, 0, 5});
        assertRefused(ErrorCode.PROTOCOL, () -> stream.awaitConnected(PATIENCE));
        assertThatThrownBy(() -> read(stream, 1)).hasMessageContaining("version 5, and this side of version 4");
    }
}
