package io.weft.itests.nio;

import static io.weft.testing.Bytes.pattern;
import static org.assertj.core.api.Assertions.assertThat;

import io.weft.jetty.WeftConnector;
import io.weft.nio.WeftSelectorProvider;
import io.weft.testing.Command;
import io.weft.testing.Program;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.catalina.Context;
import org.apache.catalina.startup.Tomcat;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Web servers and clients that know nothing of Weft. */
@Timeout(240)
class ServersTest {
    private static final Path HOME = Path.of(System.getProperty("container.command"))
            .resolveSibling("..")
            .normalize();
    private static final int REQUESTS = 200;

    @TempDir
    Path folder;

    /** Unmodified Tomcat, which echoes each request's body. It prints its port. */
    static final class TomcatServer {
        public static void main(String[] arguments) throws Exception {
            Tomcat tomcat = new Tomcat();
            tomcat.setBaseDir(arguments[0]);
            tomcat.setPort(0);
            tomcat.getConnector().setProperty("address", "127.0.0.1");
            Context context = tomcat.addContext("", null);
            Tomcat.addServlet(context, "echo", new HttpServlet() {
                        @Override
                        protected void service(HttpServletRequest request, HttpServletResponse response)
                                throws IOException {
                            response.getOutputStream()
                                    .write(request.getInputStream().readAllBytes());
                        }
                    })
                    .addMapping("/");
            tomcat.start();
            System.out.println(tomcat.getConnector().getLocalPort());
            var unused = System.in.read();
            tomcat.stop();
            tomcat.destroy();
        }
    }

    /** The JDK's client, with many requests at a time. It prints how many bytes were echoed, and how many came by Weft. */
    static final class JdkClient {
        public static void main(String[] arguments) {
            HttpClient client =
                    HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
            long echoed = 0;
            for (int first = 0; first < REQUESTS; first += 10) {
                List<CompletableFuture<Integer>> calls = IntStream.range(first, first + 10)
                        .mapToObj(i -> pattern(i % 20 == 0 ? 2_000_000 : i * i))
                        .map(body -> client.sendAsync(
                                        HttpRequest.newBuilder(URI.create(arguments[0]))
                                                .POST(HttpRequest.BodyPublishers.ofByteArray(body))
                                                .build(),
                                        HttpResponse.BodyHandlers.ofByteArray())
                                .thenApply(answer -> {
                                    assertThat(Arrays.mismatch(answer.body(), body))
                                            .isEqualTo(-1);
                                    return body.length;
                                }))
                        .toList();
                echoed += calls.stream().mapToLong(CompletableFuture::join).sum();
            }
            System.out.println(echoed + " " + Channels.bytesOnWeft() + " "
                    + Channels.counts(WeftSelectorProvider.shared()).keySet());
        }
    }

    private static Command underAgent(Object... arguments) {
        return Command.java("-javaagent:" + HOME.resolve("lib/weft-agent.jar"), arguments)
                .errorsApart();
    }

    private static void serveBothKinds(Object port) {
        String url = "http://127.0.0.1:" + port + "/";
        String[] report =
                underAgent(JdkClient.class.getName(), url).run().strip().split(" ", 3);
        assertThat(Long.parseLong(report[1]))
                .isGreaterThan(Long.parseLong(report[0]))
                .isGreaterThan(20_000_000);
        assertThat(report[2]).isEqualTo("[weft]");
        assertThat(Command.of("curl", "--silent", "--noproxy", "*", "--data", "by TCP", url)
                        .run())
                .isEqualTo("by TCP");
    }

    @Test
    void tomcatWithNothingButTheAgentServesTheJdksClientOnWeftAndCurlOnTcp() {
        String withoutWeft = Stream.of(Command.CLASS_PATH.split(File.pathSeparator))
                .filter(entry -> entry.contains("tomcat") || entry.endsWith("test-classes"))
                .collect(Collectors.joining(File.pathSeparator));
        try (Program tomcat = underAgent("-cp", withoutWeft, TomcatServer.class.getName(), folder)
                .start()) {
            serveBothKinds(tomcat.nextLine());
            tomcat.endInput();
            assertThat(tomcat.exitsWith(0).err()).doesNotContain("SEVERE", "ERROR", "Exception");
        }
    }

    @Test
    void jetty12ServesBothThroughTheConnector() throws Exception {
        Server server = new Server();
        WeftConnector connector = new WeftConnector(server, 1, 2, new HttpConnectionFactory());
        connector.setHost("127.0.0.1");
        server.addConnector(connector);
        server.setHandler(new Handler.Abstract() {
            @Override
            public boolean handle(Request request, Response response, Callback done) throws IOException {
                response.write(true, Content.Source.asByteBuffer(request), done);
                return true;
            }
        });
        server.start();
        try {
            serveBothKinds(connector.getLocalPort());
        } finally {
            server.stop();
        }
    }
}
