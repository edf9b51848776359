package io.weft.itests.swap;

import io.weft.itests.swap.agent.Agent;
import io.weft.itests.swap.agent.Node;
import io.weft.itests.swap.agent.Release;
import io.weft.testing.Await;
import io.weft.testing.Command;
import io.weft.testing.Orders;
import io.weft.testing.Program;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A framework with Weft, in a process of its own. One call at a time. */
public final class Container implements AutoCloseable {
    private static final String AGENT = "io.weft.itests.swap";
    private static final List<String> PLATFORM =
            List.of("slf4j.simple", "org.apache.felix.scr", "io.weft.core", "io.weft.link");
    /** No threads that come and go by themselves. */
    private static final List<String> JVM_OPTIONS =
            List.of("-Xmx256m", "-XX:-UseDynamicNumberOfCompilerThreads", "--enable-native-access=ALL-UNNAMED");

    private final Setup setup;
    private final Path folder;
    private final Program program;
    private final Orders orders;
    private final Node node =
            (Node) Proxy.newProxyInstance(Node.class.getClassLoader(), new Class<?>[] {Node.class}, this::call);
    private int releases;

    /** Starts the process in a new folder, behind any wrapper, and does not wait. The folder's parent is its home. */
    public Container(Setup setup, Path folder, Object... wrapper) throws IOException {
        this.setup = setup;
        this.folder = Files.createDirectory(folder);
        Path socket = folder.resolve("agent");
        orders = new Orders(socket);

        List<String> bundles = new ArrayList<>(PLATFORM);
        bundles.addAll(setup.others());
        bundles.addAll(List.of(setup.bundle(), AGENT));
        List<String> properties = List.of(
                "-Duser.home=" + folder.getParent(),
                "-Djava.io.tmpdir=" + Files.createDirectory(folder.resolve("tmp")),
                "-D" + Agent.SOCKET_PROPERTY + "=" + socket);
        String classPath = Jars.named(setup.framework().symbolicName).path()
                + File.pathSeparator
                + Jars.named(AGENT).path();
        List<String> options = Command.words(JVM_OPTIONS, properties, setup.jvmOptions(), "-cp", classPath);
        program = Command.java(options, Boot.class.getName(), Jars.closure(bundles))
                .under(wrapper)
                .in(folder)
                .loggingTo(folder.resolve("log"))
                .start();
    }

    public Node node() {
        return node;
    }

    /** Its working folder. */
    public Path folder() {
        return folder;
    }

    public String log() throws IOException {
        return program.out();
    }

    private Object call(Object proxy, Method method, Object @Nullable [] arguments) throws ClassNotFoundException {
        try {
            return orders.give(program, new Object[] {method.getName(), arguments});
        } catch (IOException lost) {
            throw new AssertionError(this + " died or hung in " + method.getName(), lost);
        }
    }

    /** Writes the swapped provider's jars as a version above all earlier ones; see {@link Release#as}. */
    public Release nextRelease(Map<String, byte[]> changes) throws IOException {
        Path jars = Files.createDirectories(folder.resolveSibling(this + "-jars"));
        return Jars.release(setup.bundle()).as("100.0." + ++releases, jars, changes);
    }

    public Release nextRelease() throws IOException {
        return nextRelease(Map.of());
    }

    public void update(List<Path> jars) throws Exception {
        node.update(jars.stream().map(Path::toString).toList());
    }

    public void install(Release release) throws Exception {
        node.install(release.hostFirst().stream().map(Path::toString).toList());
    }

    /** Waits until link sends on the swapped provider, and its running code reports that release's version. */
    public void awaitRail(Release release) throws Exception {
        var wanted = new Node.Rail(setup.rail(), release.version());
        Await.until(this + " uses " + wanted, node::rail, wanted::equals);
    }

    /** Waits until link sends on any version of a provider; on none, if the name is empty. */
    public void awaitRail(String provider) throws Exception {
        Await.until(
                this + " uses '" + provider + "'",
                node::rail,
                rail -> rail.provider().equals(provider));
    }

    public void pause() throws Exception {
        program.signal("STOP");
    }

    public void resume() throws Exception {
        program.resume();
    }

    /** Kills the process, as a crash would. */
    @Override
    public void close() throws IOException {
        program.close();
        orders.close();
    }

    @Override
    public String toString() {
        return String.valueOf(folder.getFileName());
    }
}
