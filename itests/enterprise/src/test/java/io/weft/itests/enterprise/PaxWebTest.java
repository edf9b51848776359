package io.weft.itests.enterprise;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The manual's recipe for Karaf's web server. */
class PaxWebTest {
    private static final String FETCH = """
            import io.weft.api.*;
            import java.net.URI;
            import java.net.http.*;

            class Fetch {
                public static void main(String[] url) throws Exception {
                    var request = HttpRequest.newBuilder(URI.create(url[0])).build();
                    System.out.println(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
                    System.out.println(Weft.registry().totals().get("rstream:link").get(Metric.RECEIVED_BYTES) + " bytes by Weft");
                }
            }
            """;

    private static final String SERVLET = """
            package hello;

            import javax.servlet.http.*;
            import org.osgi.framework.*;
            import org.osgi.service.http.HttpService;

            public class Hello extends HttpServlet implements BundleActivator {
                protected void doGet(HttpServletRequest request, HttpServletResponse response) throws java.io.IOException {
                    response.getWriter().println("Example Servlet");
                }

                public void start(BundleContext context) throws Exception {
                    context.getService(context.getServiceReference(HttpService.class)).registerServlet("/hello", this, null, null);
                }

                public void stop(BundleContext context) {}
            }
            """;

    @TempDir
    Path folder;

    private Path servletBundle(Path target) throws IOException {
        try (Stream<Path> files = Files.walk(target.resolve("pax-web"))) {
            String jars = files.map(Path::toString)
                    .filter(file -> file.endsWith(".jar"))
                    .collect(Collectors.joining(":"));
            Console.run(
                    folder,
                    Command.JDK.resolve("bin/javac"),
                    "-proc:none",
                    "-cp",
                    jars + ":" + target.resolve("org.eclipse.osgi.jar"),
                    "-d",
                    "servlet",
                    Files.writeString(folder.resolve("Hello.java"), SERVLET));
        }
        Path manifest = Files.writeString(folder.resolve("manifest"), """
                Bundle-ManifestVersion: 2
                Bundle-SymbolicName: hello
                Bundle-Activator: hello.Hello
                DynamicImport-Package: *
                """);
        Console.run(folder, Command.JDK.resolve("bin/jar"), "cfm", "hello.jar", manifest, "-C", "servlet", ".");
        return folder.resolve("hello.jar");
    }

    @Test
    void stockKarafServesAServletThroughTheConnectorOnWeftAndOnTcp() throws Exception {
        Path target = Console.ROOT.resolve("itests/enterprise/target");
        Path weft = Console.ROOT.resolve("features/container/target/home");
        String recipe = Files.readString(Console.ROOT.resolve("docs/nio.md"))
                .split("```xml\n", -1)[1]
                .split("```", -1)[0];
        try (var karaf = new Karaf(folder, "felix", Jdks.find(17), List.of())) {
            Console.run(folder, "cp", "-r", target.resolve("pax-web") + "/.", "system");
            karaf.configure(
                    "org.ops4j.pax.web.cfg",
                    "org.osgi.service.http.enabled = false",
                    "org.ops4j.pax.web.config.file = ${karaf.etc}/jetty.xml");
            karaf.configure("jetty.xml", recipe.replace("0.0.0.0", "127.0.0.1").replace("8181", "0"));
            karaf.installKar();
            karaf.provision("feature:install weft-jetty");
            karaf.console.askUntil("service:list org.osgi.service.http.HttpService", "Provided by");
            karaf.install(servletBundle(target));

            Pattern started = Pattern.compile("Started WeftConnector.*\\{(127.0.0.1:\\d+)}");
            String log = karaf.console.await(karaf::log, started.asPredicate());
            String url = started.matcher(log)
                            .results()
                            .reduce((earlier, later) -> later)
                            .orElseThrow()
                            .group(1) + "/hello";
            karaf.console.await(
                    () -> Console.run(folder, "curl", "--silent", "--noproxy", "*", url),
                    page -> page.contains("Example Servlet"));
            assertThat(Console.run(
                            folder,
                            Command.JAVA,
                            "-XX:TieredStopAtLevel=1",
                            "-Duser.home=" + folder,
                            "-Dweft.sockets.strict=true",
                            "-javaagent:" + weft.resolve("lib/weft-agent.jar"),
                            "-cp",
                            weft.resolve("bundles") + "/*",
                            Files.writeString(folder.resolve("Fetch.java"), FETCH),
                            "http://" + url))
                    .contains("Example Servlet")
                    .containsPattern("\\d{3} bytes by Weft");
        }
    }
}
