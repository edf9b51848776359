package io.weft.itests.nio;

import static io.weft.itests.nio.Channels.JDK;
import static io.weft.itests.nio.Channels.LOOPBACK;
import static io.weft.itests.nio.Channels.awaitReady;
import static io.weft.itests.nio.Channels.bytesOnWeft;
import static io.weft.itests.nio.Channels.counts;
import static io.weft.itests.nio.Channels.read;
import static io.weft.itests.nio.Channels.weft;
import static io.weft.itests.nio.Channels.write;
import static io.weft.testing.Bytes.pattern;
import static java.nio.channels.SelectionKey.OP_CONNECT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.Address;
import io.weft.api.Domain;
import io.weft.api.EndpointType;
import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.api.stream.StreamOptions;
import io.weft.nio.WeftSelectorProvider;
import io.weft.nio.WeftServerSocketFactory;
import io.weft.nio.WeftSocketFactory;
import io.weft.testing.Await;
import io.weft.testing.Command;
import io.weft.testing.Program;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import javax.net.SocketFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which connections Weft carries, and what happens to the others. */
@Timeout(120)
class FallbackTest {
    @RegisterExtension
    final Channels channels = new Channels();

    @TempDir
    Path otherHost;

    private static void exchange(Channels.Pair pair) throws IOException {
        write(pair.accepted(), pattern(10));
        assertThat(read(pair.client(), 10)).isEqualTo(pattern(10));
        write(pair.client(), pattern(20));
        pair.client().shutdownOutput();
        assertThat(read(pair.accepted(), 21)).isEqualTo(pattern(20));
    }

    @Test
    void onePortServesBothKindsAndStrangersGetNoForeignByte() throws Exception {
        WeftSelectorProvider weft = weft();
        ServerSocketChannel server = channels.listen(weft);
        long before = bytesOnWeft();
        exchange(channels.connect(weft, server));
        exchange(channels.connect(JDK, server));
        ServerSocketChannel stranger = channels.listen(JDK);
        exchange(channels.connect(weft, stranger));
        assertThat(((ServerSocketChannel) stranger.configureBlocking(false)).accept())
                .isNull();
        assertThat(counts(weft))
                .isEqualTo(Map.of("weft", 2L, "fallback.ordinary.client", 1L, "fallback.no.listener", 1L));
        assertThat(bytesOnWeft() - before).isEqualTo(30);
    }

    @Test
    void aWildcardListenerIsFoundAtEachLocalAddress() throws Exception {
        WeftSelectorProvider weft = weft();
        ServerSocket server = channels.keep(new WeftServerSocketFactory(weft).createServerSocket(0));
        for (String host : List.of("127.0.0.1", "127.0.0.2", "::1")) {
            Socket client = channels.keep(new WeftSocketFactory(weft).createSocket(host, server.getLocalPort()));
            assertThat(channels.keep(server.accept()).getLocalSocketAddress())
                    .isEqualTo(client.getRemoteSocketAddress());
        }
        assertThat(counts(weft)).isEqualTo(Map.of("weft", 6L));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aClientWithAnotherSecretUsesTcp(boolean blocks) throws Exception {
        WeftSelectorProvider outsider = weft("link.secret", "not the secret of the server");
        ServerSocketChannel server = channels.listen(weft());
        SocketChannel client = channels.keep(outsider.openSocketChannel());
        if (!client.configureBlocking(blocks).isBlocking()) {
            try (Selector selector = outsider.openSelector()) {
                assertThat(client.connect(server.getLocalAddress())).isFalse();
                awaitReady(client.register(selector, OP_CONNECT));
                assertThat(client.finishConnect()).isTrue();
            }
            client.configureBlocking(true);
        } else {
            client.connect(server.getLocalAddress());
        }
        exchange(new Channels.Pair(client, channels.keep(server.accept())));
        assertThat(counts(outsider)).isEqualTo(Map.of("fallback.refused", 1L));
    }

    @Test
    void strictModeRefusesTcpOnEitherSide() throws Exception {
        WeftSelectorProvider strict = weft("sockets.strict", " Yes");
        assertThatThrownBy(() -> channels.connect(strict, channels.listen(JDK)))
                .isInstanceOf(ConnectException.class)
                .hasMessageContaining("sockets.strict")
                .hasMessageContaining("no Weft listener");
        ServerSocketChannel server = channels.listen(strict);
        SocketChannel ordinary = channels.keep(SocketChannel.open(server.getLocalAddress()));
        server.configureBlocking(false);
        Await.until(
                "it is turned away",
                () -> server.accept() == null && counts(strict).get("strict.refusals") == 2);
        assertThatThrownBy(() -> read(ordinary, 1)).isInstanceOf(SocketException.class);
        exchange(channels.connect(strict, (ServerSocketChannel) server.configureBlocking(true)));
    }

    @Test
    void withoutWeftAllIsOnTcpAndStrictModeCannotListen() throws Exception {
        String missing = otherHost.resolve("missing").toString();
        WeftSelectorProvider broken = weft("link.secret.file", missing);
        exchange(channels.connect(broken, channels.listen(broken)));
        exchange(channels.connect(broken, channels.listen(weft())));
        assertThat(counts(broken))
                .containsOnlyKeys("fallback.no.listener", "fallback.ordinary.client", "fallback.unavailable");
        assertThatThrownBy(() -> channels.listen(weft("link.secret.file", missing, "sockets.strict", "true")))
                .isInstanceOf(BindException.class)
                .hasMessageContaining(missing);
    }

    @Test
    void aServerOnAnotherHostIsReachedByItsRoute() throws Exception {
        // Ports below the ephemeral range are free in this test's own network namespace.
        String routes = "db:1 = weft://db:2, LocalHost:5432 = weft://127.0.0.1:7001";
        WeftSelectorProvider remote = weft("shm.directory", otherHost.toString(), "sockets.routes", routes);
        ServerSocketChannel server = channels.listen(remote, InetAddress.getByName("localhost"), 5432);
        WeftSelectorProvider routed = weft("sockets.routes", routes);
        WeftSelectorProvider unrouted = weft();
        Socket byName = channels.keep(new WeftSocketFactory(routed).createSocket("localhost", 5432));
        Channels.Pair pair = new Channels.Pair(byName.getChannel(), channels.keep(server.accept()));
        exchange(pair);
        assertThat(pair.accepted().getRemoteAddress()).isEqualTo(pair.client().getLocalAddress());
        exchange(channels.connect(unrouted, server));
        assertThat(counts(routed)).containsOnlyKeys("weft");
        assertThat(counts(unrouted)).containsOnlyKeys("fallback.no.listener");
        assertThatThrownBy(() -> channels.connect(weft("sockets.routes", "db:5432"), server))
                .hasMessageContaining("write HOST:PORT = weft://HOST:PORT");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRouteThatIsSilentForLongerThanTheProgramWaitsGivesWayToTcp(boolean blocks) throws Exception {
        ServerSocketChannel server = channels.listen(JDK);
        int port = server.socket().getLocalPort();
        int silent = channels.listen(JDK).socket().getLocalPort();
        String route = "127.0.0.1:" + port + " = weft://127.0.0.1:" + silent;
        WeftSelectorProvider routed = weft("connect.timeout", "10m", "sockets.routes", route);
        SocketChannel client = channels.keep(routed.openSocketChannel());
        if (blocks) {
            client.socket().connect(server.getLocalAddress(), 4000);
        } else {
            try (SocketChannel first = routed.openSocketChannel();
                    Selector selector = routed.openSelector()) {
                first.configureBlocking(false).register(selector, OP_CONNECT);
                first.connect(server.getLocalAddress());
                assertThat(selector.select(300)).isZero();
            }
            client.connect(server.getLocalAddress());
        }

        exchange(new Channels.Pair(client, channels.keep(server.accept())));
        assertThat(counts(routed)).isEqualTo(Map.of("fallback.refused", 1L));
    }

    @ParameterizedTest
    @CsvSource({"127.0.0.1, 5433, 7003", "::, 5434, 7004"})
    void aCallerCannotClaimAddressesThatTcpWouldNotShow(String host, int port, int linkPort) throws Exception {
        WeftSelectorProvider routed = weft("sockets.routes", "db:" + port + " = weft://db:" + linkPort);
        ServerSocketChannel server = channels.listen(routed, InetAddress.getByName(host), port);
        // Each side: the length of an IP address, a port, and an address that this host does not have.
        byte[] claim = {4, 0, 99, (byte) 203, 0, 113, 1, 4, 0, 98, (byte) 203, 0, 113, 2};
        Domain domain = channels.keep(Weft.registry()
                .openDomain(Hints.any().withProvider("rstream:link").withType(EndpointType.STREAM)));
        channels.keep(
                domain.connectStream(new Address("weft", "127.0.0.1", linkPort), claim, StreamOptions.defaults()));

        SocketChannel accepted = channels.keep(server.accept());

        assertThat(accepted.getRemoteAddress()).isEqualTo(new InetSocketAddress(LOOPBACK, 99));
        assertThat(accepted.getLocalAddress()).isEqualTo(server.getLocalAddress());
    }

    @Test
    void aLocalAddressInTheHintsIsNotWhereAListenerListens() throws Exception {
        Address taken =
                Address.of("weft", (InetSocketAddress) channels.listen(JDK).getLocalAddress());
        WeftSelectorProvider weft =
                WeftSelectorProvider.of(Weft.registry(), Hints.any().withLocal(taken));

        exchange(channels.connect(weft, channels.listen(weft)));

        assertThat(counts(weft)).containsOnlyKeys("weft");
    }

    @Test
    void aListenerThatWasBoundWithoutWeftAddsItLater() throws Exception {
        Path secret = otherHost.resolve("secret");
        WeftSelectorProvider late = weft("link.secret.file", secret.toString());
        ServerSocketChannel server = channels.listen(late);
        Files.writeString(
                Files.createFile(
                        secret, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"))),
                "a secret that came late");
        Await.until("a connection is on Weft", () -> {
            exchange(channels.connect(late, server));
            return counts(late).containsKey("weft");
        });
    }

    /** Prints its port, answers one client, and lives on. */
    static final class Server {
        public static void main(String[] arguments) throws IOException {
            ServerSocket server = new WeftServerSocketFactory().createServerSocket(0, 1, LOOPBACK);
            System.out.println(server.getLocalPort());
            server.accept().getOutputStream().write(7);
            var unused = System.in.read();
        }
    }

    @Test
    void aBadValueOfAPropertyIsNamedAndNotTakenForTheDefault() {
        try (Program server = Command.java("-Dweft.sockets.strict=ture", Server.class.getName())
                .start()) {
            assertThat(server.exitsWith(1).out()).contains("SocketException: setting sockets.strict cannot be 'ture'");
        }
    }

    @Test
    void aKilledServersClientsAreResetAndAStrangerOnItsPortIsNotTakenForIt() throws Exception {
        SocketFactory byName = Class.forName("io.weft.nio.WeftSocketFactory")
                .asSubclass(SocketFactory.class)
                .getConstructor()
                .newInstance();
        WeftSelectorProvider weft = weft();
        try (Program server = Command.java(Server.class.getName()).errorsApart().start()) {
            int port = Integer.parseInt(server.nextLine());
            long before = bytesOnWeft();
            Socket client = channels.keep(byName.createSocket(LOOPBACK, port));
            assertThat(client.getInputStream().read()).isEqualTo(7);
            assertThat(bytesOnWeft() - before).isEqualTo(1);
            server.kill();
            assertThatThrownBy(client.getInputStream()::read).hasMessage("Connection reset");
            exchange(channels.connect(weft, channels.listen(JDK, LOOPBACK, port)));
        }
        assertThat(counts(weft)).containsOnlyKeys("fallback.no.listener");
    }
}
