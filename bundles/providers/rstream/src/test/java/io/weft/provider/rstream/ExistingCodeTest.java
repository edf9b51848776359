package io.weft.provider.rstream;

import static io.weft.testing.Await.PATIENCE;
import static io.weft.testing.Bytes.pattern;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.api.WeftException;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamOptions;
import io.weft.api.stream.Streams;
import io.weft.testing.Keys;
import java.io.IOException;
import java.io.Serializable;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.rmi.Remote;
import java.rmi.RemoteException;
import java.rmi.registry.LocateRegistry;
import java.rmi.registry.Registry;
import java.rmi.server.RMIClientSocketFactory;
import java.rmi.server.RMIServerSocketFactory;
import java.rmi.server.UnicastRemoteObject;
import java.security.KeyStore;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The JDK's own TLS and RMI, which know nothing of Weft, over the socket factories. */
@Timeout(120)
class ExistingCodeTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    /** RMI keeps idle connections, so the test closes them. */
    private static final Queue<Socket> RMI_SOCKETS = new ConcurrentLinkedQueue<>();

    private static SSLContext tls;

    public interface Echo extends Remote {
        byte[] echo(byte[] bytes) throws RemoteException;
    }

    private record RmiSockets(String lower) implements RMIClientSocketFactory, Serializable {
        @Override
        public Socket createSocket(String host, int port) throws IOException {
            Socket socket =
                    Streams.socketFactory(Weft.registry(), Opener.hints(lower)).createSocket(host, port);
            RMI_SOCKETS.add(socket);
            return socket;
        }
    }

    @RegisterExtension
    final Opener opener = new Opener();

    @BeforeAll
    static void makeIdentity() {
        System.setProperty("java.rmi.server.hostname", LOOPBACK.getHostAddress());
        KeyStore store = Keys.generate("localhost");
        tls = Keys.context(store, store);
    }

    @ParameterizedTest
    @MethodSource(Opener.LOWERS)
    void tlsShakesHandsEchoesAndCloses(String lower) throws Exception {
        Hints hints = Opener.hints(lower);
        ServerSocket server =
                opener.keep(Streams.serverSocketFactory(Weft.registry(), hints).createServerSocket(0));
        Future<?> echoing = Opener.blockedIn(() -> {
            try (var secure = (SSLSocket) tls.getSocketFactory().createSocket(server.accept(), null, true)) {
                secure.setNeedClientAuth(true);
                secure.getOutputStream().write(secure.getInputStream().readAllBytes());
            }
            return null;
        });
        int port = server.getLocalPort();
        Socket plain = Streams.socketFactory(Weft.registry(), hints).createSocket(LOOPBACK, port);

        try (var secure = (SSLSocket) tls.getSocketFactory().createSocket(plain, "localhost", port, true)) {
            secure.getOutputStream().write(pattern(1_500_000));
            secure.shutdownOutput();

            assertThat(secure.getInputStream().readAllBytes()).isEqualTo(pattern(1_500_000));
            assertThat(secure.getSession().getPeerPrincipal().getName()).isEqualTo("CN=localhost");
        }
        echoing.get();
    }

    @Test
    void aStreamHasTheTlsOfTheProviderBeneath() throws Exception {
        Hints secured = Opener.hints("tcp").withTls(tls);
        Opener.Pair pair = opener.pair(secured, StreamOptions.defaults(), StreamOptions.defaults());
        Opener.write(pair.caller(), pattern(100_000));
        assertThat(Opener.read(pair.callee(), 100_000)).isEqualTo(pattern(100_000));

        StreamEndpoint plain = opener.connect("tcp", pair.caller().peer(), StreamOptions.defaults());
        assertThatThrownBy(() -> plain.awaitConnected(PATIENCE)).isInstanceOf(WeftException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp", "link"})
    void rmiLooksUpAnObjectAndCallsIt(String lower) throws Exception {
        ServerSocket server = opener.keep(Streams.serverSocketFactory(Weft.registry(), Opener.hints(lower))
                .createServerSocket(0));
        int port = server.getLocalPort();
        RMIServerSocketFactory servers = any -> server;
        RmiSockets sockets = new RmiSockets(lower);
        Registry names = LocateRegistry.createRegistry(port, sockets, servers);
        Echo echo = bytes -> bytes;
        names.bind("echo", UnicastRemoteObject.exportObject(echo, port, sockets, servers));

        Echo remote = (Echo) LocateRegistry.getRegistry(LOOPBACK.getHostAddress(), port, sockets)
                .lookup("echo");
        for (int size : new int[] {0, 10, 2_000_000}) {
            assertThat(remote.echo(pattern(size))).isEqualTo(pattern(size));
        }

        assertThat(RMI_SOCKETS).isNotEmpty();
        UnicastRemoteObject.unexportObject(echo, true);
        UnicastRemoteObject.unexportObject(names, true);
        for (Socket socket; (socket = RMI_SOCKETS.poll()) != null; ) {
            socket.close();
        }
    }
}
