package io.weft.kit;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.PrintWriter;
import java.io.Serializable;
import java.io.StringWriter;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;

/** The main class of a {@link ChildSide}. It obeys its parent until the parent hangs up. Single-threaded. */
final class Child {
    /** An order's result, or else the stack trace of its failure. */
    record Answer(Object result, String failure) implements Serializable {}

    private Child() {}

    public static void main(String[] arguments) throws IOException, ClassNotFoundException {
        Stage stage = new Stage();
        try (LogWatch log = new LogWatch();
                SocketChannel parent = SocketChannel.open(UnixDomainSocketAddress.of(arguments[0]))) {
            while (true) {
                write(parent, obey((Side.Order<?>) read(parent), stage, log));
            }
        } catch (EOFException hungUp) {
            System.exit(0);
        }
    }

    private static Answer obey(Side.Order<?> order, Stage stage, LogWatch log) {
        try {
            Object result = order.on(stage);
            log.assertNoErrors();
            return new Answer(result, null);
        } catch (Exception | AssertionError failure) {
            StringWriter trace = new StringWriter();
            failure.printStackTrace(new PrintWriter(trace));
            return new Answer(null, trace.toString());
        }
    }

    static void write(SocketChannel socket, Object value) throws IOException {
        // Serialized whole first, so that a value that cannot be leaves the stream in step.
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream objects = new ObjectOutputStream(bytes)) {
            objects.writeObject(value);
        }
        bytes.writeTo(Channels.newOutputStream(socket));
    }

    /** Reads one value. Buffering loses nothing, because the two ends take turns. */
    static Object read(SocketChannel socket) throws IOException, ClassNotFoundException {
        return new ObjectInputStream(new BufferedInputStream(Channels.newInputStream(socket))).readObject();
    }
}
