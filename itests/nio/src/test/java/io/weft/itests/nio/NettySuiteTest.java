package io.weft.itests.nio;

import static io.netty.testsuite.transport.socket.SocketTestPermutation.LOOPS;
import static io.netty.testsuite.transport.socket.SocketTestPermutation.WEFT;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.handler.ssl.JdkSslContext;
import io.netty.testsuite.transport.socket.CompositeBufferGatheringWriteTest;
import io.netty.testsuite.transport.socket.ServerSocketSuspendTest;
import io.netty.testsuite.transport.socket.SocketAddressesTest;
import io.netty.testsuite.transport.socket.SocketAutoReadTest;
import io.netty.testsuite.transport.socket.SocketBufReleaseTest;
import io.netty.testsuite.transport.socket.SocketCancelWriteTest;
import io.netty.testsuite.transport.socket.SocketChannelEOFTest;
import io.netty.testsuite.transport.socket.SocketChannelNotYetConnectedTest;
import io.netty.testsuite.transport.socket.SocketCloseForciblyTest;
import io.netty.testsuite.transport.socket.SocketConditionalWritabilityTest;
import io.netty.testsuite.transport.socket.SocketConnectTest;
import io.netty.testsuite.transport.socket.SocketConnectionAttemptTest;
import io.netty.testsuite.transport.socket.SocketDataReadInitialStateTest;
import io.netty.testsuite.transport.socket.SocketEchoTest;
import io.netty.testsuite.transport.socket.SocketExceptionHandlingTest;
import io.netty.testsuite.transport.socket.SocketFileRegionTest;
import io.netty.testsuite.transport.socket.SocketFixedLengthEchoTest;
import io.netty.testsuite.transport.socket.SocketGatheringWriteTest;
import io.netty.testsuite.transport.socket.SocketHalfClosedTest;
import io.netty.testsuite.transport.socket.SocketMultipleConnectTest;
import io.netty.testsuite.transport.socket.SocketObjectEchoTest;
import io.netty.testsuite.transport.socket.SocketReadPendingTest;
import io.netty.testsuite.transport.socket.SocketRstTest;
import io.netty.testsuite.transport.socket.SocketShutdownOutputByPeerTest;
import io.netty.testsuite.transport.socket.SocketShutdownOutputBySelfTest;
import io.netty.testsuite.transport.socket.SocketSpdyEchoTest;
import io.netty.testsuite.transport.socket.SocketSslEchoTest;
import io.netty.testsuite.transport.socket.SocketSslGreetingTest;
import io.netty.testsuite.transport.socket.SocketSslSessionReuseTest;
import io.netty.testsuite.transport.socket.SocketStartTlsTest;
import io.netty.testsuite.transport.socket.SocketStringEchoTest;
import io.netty.testsuite.transport.socket.SocketTestPermutation;
import io.netty.testsuite.transport.socket.TrafficShapingHandlerTest;
import io.netty.testsuite.transport.socket.WriteBeforeRegisteredTest;
import io.weft.nio.WeftSocketFactory;
import io.weft.testing.Unchecked;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInfo;

/**
 * The stream-socket tests of Netty's own suite, which take their transport from {@link SocketTestPermutation}.
 * {@code docs/nio.md} lists those that are left out, and why.
 */
class NettySuiteTest {
    /** Those whose other side is a plain socket, or nobody. They test the fallback. */
    private static final Pattern ON_TCP =
            Pattern.compile("(ShutdownOutputBy(Self|Peer)|ServerSocketSuspend|ChannelEOF|ConnectionAttempt)#.*");

    /** Those that connect nothing, and one that Netty leaves out for every NIO transport. */
    private static final Pattern UNCONNECTED = Pattern.compile(
            "(WriteBeforeRegistered|ChannelNotYetConnected)#.*|.*#testAllDataReadEventTriggeredAfterHalfClosure");

    private Map<String, Long> before;

    @BeforeEach
    void count() {
        before = WEFT.connections();
    }

    @AfterEach
    void weftCarriedEveryConnection(TestInfo test) {
        String name = test.getTestClass().orElseThrow().getSimpleName() + "#"
                + test.getTestMethod().orElseThrow().getName();
        Stream<String> risen = WEFT.connections().entrySet().stream()
                .filter(count -> count.getValue() > before.get(count.getKey()))
                .map(Map.Entry::getKey);
        if (ON_TCP.matcher(name).matches()) {
            assertThat(risen).as(name).isNotEmpty().doesNotContain("weft");
        } else if (!UNCONNECTED.matcher(name).matches()) {
            assertThat(risen).as(name).containsExactly("weft");
        }
    }

    @AfterAll
    static void stop() {
        LOOPS.shutdownGracefully(0, 10, TimeUnit.SECONDS).syncUninterruptibly();
    }

    @Nested
    class CompositeBufferGatheringWrite extends CompositeBufferGatheringWriteTest {}

    @Nested
    class ServerSocketSuspend extends ServerSocketSuspendTest {}

    @Nested
    class Addresses extends SocketAddressesTest {
        @Override
        protected void assertAddress(SocketAddress address) {
            assertThat(((InetSocketAddress) address).getPort()).isPositive();
        }
    }

    @Nested
    class AutoRead extends SocketAutoReadTest {}

    @Nested
    class BufRelease extends SocketBufReleaseTest {}

    @Nested
    class CancelWrite extends SocketCancelWriteTest {}

    @Nested
    class ChannelEOF extends SocketChannelEOFTest {}

    @Nested
    class ChannelNotYetConnected extends SocketChannelNotYetConnectedTest {}

    @Nested
    class CloseForcibly extends SocketCloseForciblyTest {}

    @Nested
    class ConditionalWritability extends SocketConditionalWritabilityTest {}

    @Nested
    class Connect extends SocketConnectTest {}

    @Nested
    class ConnectionAttempt extends SocketConnectionAttemptTest {
        // These two dial an outside address. With no annotation here they are no tests.

        @Override
        public void testConnectTimeout(TestInfo test) {}

        @Override
        public void testConnectCancellation(TestInfo test) {}
    }

    @Nested
    class DataReadInitialState extends SocketDataReadInitialStateTest {}

    @Nested
    class Echo extends SocketEchoTest {}

    @Nested
    class ExceptionHandling extends SocketExceptionHandlingTest {}

    @Nested
    class FileRegion extends SocketFileRegionTest {}

    @Nested
    class FixedLengthEcho extends SocketFixedLengthEchoTest {}

    @Nested
    class GatheringWrite extends SocketGatheringWriteTest {}

    @Nested
    class HalfClosed extends SocketHalfClosedTest {}

    @Nested
    class MultipleConnect extends SocketMultipleConnectTest {}

    @Nested
    class ObjectEcho extends SocketObjectEchoTest {}

    @Nested
    class ReadPending extends SocketReadPendingTest {}

    @Nested
    class Rst extends SocketRstTest {}

    @Nested
    class ShutdownOutputByPeer extends SocketShutdownOutputByPeerTest {}

    @Nested
    class ShutdownOutputBySelf extends SocketShutdownOutputBySelfTest {}

    @Nested
    class SpdyEcho extends SocketSpdyEchoTest {}

    @Tag("full")
    @Nested
    class SslEchoWithOpenSslToo extends SocketSslEchoTest {}

    @Nested
    class SslEcho extends SocketSslEchoTest {
        /** The JDK's engine on both sides. */
        public static Collection<Object[]> data() throws Exception {
            return SocketSslEchoTest.data().stream()
                    .filter(row -> row[0] instanceof JdkSslContext && row[1] instanceof JdkSslContext)
                    .toList();
        }
    }

    @Nested
    class SslGreeting extends SocketSslGreetingTest {}

    @Nested
    class SslSessionReuse extends SocketSslSessionReuseTest {}

    @Nested
    class StartTls extends SocketStartTlsTest {}

    @Nested
    class StringEcho extends SocketStringEchoTest {}

    @Tag("full")
    @Nested
    class TrafficShapingHandler extends TrafficShapingHandlerTest {}

    @Nested
    class WriteBeforeRegistered extends WriteBeforeRegisteredTest {}

    @Nested
    class ShutdownOutputByPeerOnWeft extends SocketShutdownOutputByPeerTest {
        @Override
        protected Socket newSocket() {
            return Unchecked.call(new WeftSocketFactory(WEFT)::createSocket);
        }
    }
}
