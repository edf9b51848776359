package io.weft.provider.libfabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.jna.Function;
import com.sun.jna.Memory;
import io.weft.api.Address;
import io.weft.api.AddressVector;
import io.weft.api.CompletionError;
import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.ErrorCode;
import io.weft.api.Handle;
import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.api.WeftException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What the bridge adds to libfabric, beyond the conformance kit. Each build runs it in a JVM of its own. */
abstract class BridgeBehaviour {
    static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final int SIGACTION_SIZE = 256;
    private static final int SA_FLAGS = 136;

    private static List<String> handlersAtStart;

    private final ArrayDeque<Handle> opened = new ArrayDeque<>();

    abstract Builds build();

    @BeforeAll
    static void noteSignalHandlers() {
        handlersAtStart = signalHandlers();
    }

    private static List<String> signalHandlers() {
        Function sigaction = Function.getFunction("c", "sigaction");
        List<String> handlers = new ArrayList<>();
        try (Memory action = new Memory(SIGACTION_SIZE)) {
            for (int signal = 1; signal < 32; signal++) {
                assertThat(sigaction.invokeInt(new Object[] {signal, null, action}))
                        .isZero();
                // The C library adds SA_RESTORER to whatever it installs.
                handlers.add("%d: %x %x".formatted(signal, action.getLong(0), action.getInt(SA_FLAGS) & ~0x0400_0000));
            }
        }
        return handlers;
    }

    @AfterEach
    void closeAll() {
        opened.forEach(Handle::close);
    }

    Endpoint open(Hints hints) {
        Endpoint endpoint = Weft.registry().openEndpoint(hints);
        opened.push(endpoint);
        return endpoint;
    }

    /** The next completion's error; null for a success. */
    static CompletionError outcome(Endpoint endpoint) throws InterruptedException {
        CompletionQueue queue = endpoint.completions();
        assertThat(queue.poll(queue.newBatch(1), PATIENCE)).isNotZero();
        return queue.readError();
    }

    /** Sends a message, and returns the receiver's handle at the sender. */
    static long greet(Endpoint from, Endpoint to) throws InterruptedException {
        long peer = from.addresses().insert(to.address());
        ByteBuffer received = ByteBuffer.allocate(8);
        assertThat(to.receive(received, 0, 8, Endpoint.ANY_PEER, 1)).isTrue();
        assertThat(from.send(ByteBuffer.allocate(8).putLong(0, 42), 0, 8, peer, 1))
                .isTrue();
        assertThat(outcome(from)).isNull();
        assertThat(outcome(to)).isNull();
        assertThat(received.getLong(0)).isEqualTo(42);
        return peer;
    }

    @Test
    void leavesTheSignalHandlersAsTheyWere() throws InterruptedException {
        for (String provider : List.of("shm", "tcp")) {
            greet(open(build().hints(provider)), open(build().hints(provider)));
        }
        assertThat(signalHandlers()).isEqualTo(handlersAtStart);
    }

    @Test
    void isOfferedOnlyByName() {
        assertThat(Weft.registry().find(build().hints("tcp")))
                .isNotEmpty()
                .allSatisfy(info -> assertThat(info.backend()).startsWith("libfabric " + build().version + " tcp"));
        assertThat(Weft.registry().find(build().hints("tcp").withProvider(null)))
                .isEmpty();
    }

    @Test
    void aMissingLibraryIsNamedWithTheCure() {
        Hints hints = build().hints("tcp").withSetting("libfabric.library", "/no/such/libfabric.so.1");
        assertThatThrownBy(() -> open(hints))
                .isInstanceOf(WeftException.class)
                .hasMessageContainingAll("/no/such/libfabric.so.1", "libfabric1");
    }

    @Test
    void listensOnLoopbackUnlessToldOtherwise() {
        assertThat(open(build().hints("tcp")).address().host()).isEqualTo("127.0.0.1");
    }

    @Test
    void namesASenderThatWasInsertedAndNeverSentTo() throws InterruptedException {
        Endpoint sender = open(build().hints("shm"));
        try (Domain domain = Weft.registry().openDomain(build().hints("shm"));
                AddressVector addresses = domain.openAddressVector(AddressVector.Type.MAP)) {
            long expected = addresses.insert(sender.address());
            try (Endpoint receiver =
                    domain.openEndpoint(EndpointOptions.defaults().withAddresses(addresses))) {
                assertThat(receiver.receive(ByteBuffer.allocate(0), 0, 0, Endpoint.ANY_PEER, 1))
                        .isTrue();
                assertThat(sender.inject(
                                ByteBuffer.allocate(0), 0, 0, sender.addresses().insert(receiver.address())))
                        .isTrue();
                Completions batch = receiver.completions().newBatch(1);
                assertThat(receiver.completions().poll(batch, PATIENCE)).isEqualTo(1);
                assertThat(batch.peer(0)).isEqualTo(expected);
            }
        }
    }

    @Test
    void sendingToAnEndpointThatThisProcessClosedIsAnErrorAndNoCrash() throws InterruptedException {
        Endpoint survivor = open(build().hints("shm"));
        Endpoint closing = open(build().hints("shm"));
        Path file = Path.of("/dev/shm", closing.address().host());
        long peer = greet(survivor, closing);
        closing.close();
        for (int i = 0; i < 2; i++) {
            assertThat(survivor.send(ByteBuffer.allocate(100_000), 0, 100_000, peer, 2))
                    .isTrue();
            assertThat(outcome(survivor).code()).isIn(ErrorCode.DISCONNECTED, ErrorCode.UNREACHABLE);
        }
        survivor.close();
        assertThat(file).doesNotExist();
    }

    @Test
    void anEndpointOfThisProcessAnswersWithALongMessage() throws InterruptedException {
        Endpoint asker = open(build().hints("shm"));
        Endpoint answerer = open(build().hints("shm"));
        greet(asker, answerer);
        ByteBuffer answer = ByteBuffer.allocate(100_000);
        asker.receive(answer, 0, answer.capacity(), Endpoint.ANY_PEER, 1);
        long peer = answerer.addresses().insert(asker.address());
        answerer.send(ByteBuffer.allocate(answer.capacity()).put(99_999, (byte) 7), 0, answer.capacity(), peer, 1);
        assertThat(outcome(asker)).isNull();
        assertThat(outcome(answerer)).isNull();
        assertThat(answer.get(99_999)).isEqualTo((byte) 7);
    }

    @Test
    void aPeerThatNeverAnswersFailsTheSendInTime() throws IOException, InterruptedException {
        try (ServerSocket mute = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Endpoint endpoint = open(build().hints("tcp").withSetting("connect.timeout", "200ms"));
            long peer = endpoint.addresses().insert(new Address("fi-tcp", "127.0.0.1", mute.getLocalPort()));
            assertThat(endpoint.send(ByteBuffer.allocate(8), 0, 8, peer, 1)).isTrue();
            assertThat(outcome(endpoint).code()).isEqualTo(ErrorCode.UNREACHABLE);
        }
    }

    @Test
    void aDomainSaysThatItServesOneEndpointType() {
        Domain domain = open(build().hints("tcp")).domain();
        assertThatThrownBy(() -> domain.listen(EndpointOptions.defaults())).hasMessageContaining("CONNECTED");
    }
}
