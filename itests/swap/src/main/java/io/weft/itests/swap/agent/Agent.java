package io.weft.itests.swap.agent;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.bundle.Header;
import org.osgi.framework.BundleActivator;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.slf4j.LoggerFactory;

/** Serves a test's calls on a {@link Node}, over the test's own Unix socket. The process ends when the test hangs up. */
@Header(name = Constants.BUNDLE_ACTIVATOR, value = "${@class}")
public final class Agent implements BundleActivator {
    public static final String SOCKET_PROPERTY = "itests.agent.socket";

    /** A call's outcome. */
    public record Answer(@Nullable Object value, @Nullable String failure) implements Serializable {}

    @Override
    public void start(BundleContext context) throws IOException {
        String socket = context.getProperty(SOCKET_PROPERTY);
        if (socket != null) {
            SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socket));
            new Thread(() -> serve(channel, new ContainerNode(context)), "agent").start();
        }
    }

    @Override
    public void stop(BundleContext context) {}

    /** Writes one value, with no state kept between values. */
    public static void write(SocketChannel channel, Object value) throws IOException {
        var out = new ObjectOutputStream(new BufferedOutputStream(Channels.newOutputStream(channel)));
        out.writeObject(value);
        out.flush();
    }

    /** Reads one value. The other side writes no more until it is answered, so the buffer takes nothing else. */
    public static Object read(SocketChannel channel) throws IOException, ClassNotFoundException {
        return new ObjectInputStream(new BufferedInputStream(Channels.newInputStream(channel))).readObject();
    }

    private static void serve(SocketChannel channel, Node node) {
        Map<String, Method> methods =
                Stream.of(Node.class.getMethods()).collect(Collectors.toMap(Method::getName, method -> method));
        try {
            while (true) {
                Object[] call = (Object[]) read(channel);
                write(channel, invoke(Objects.requireNonNull(methods.get(call[0])), node, (Object[]) call[1]));
            }
        } catch (EOFException hungUp) {
            System.exit(0);
        } catch (IOException | ReflectiveOperationException | RuntimeException fault) {
            LoggerFactory.getLogger(Agent.class).error("The agent failed", fault);
            System.exit(1);
        }
    }

    private static Answer invoke(Method method, Node node, Object[] arguments) throws IllegalAccessException {
        try {
            return new Answer(method.invoke(node, arguments), null);
        } catch (InvocationTargetException thrown) {
            LoggerFactory.getLogger(Agent.class).error("{} failed", method.getName(), thrown.getCause());
            return new Answer(null, String.valueOf(thrown.getCause()));
        }
    }
}
