package io.weft.itests.faults;

import io.weft.api.Address;
import io.weft.api.Event;
import io.weft.api.Hints;
import io.weft.api.Weft;
import io.weft.api.WeftException;
import io.weft.api.stream.Streams;
import io.weft.testing.Bytes;
import io.weft.testing.ThisProcess;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A {@link Courier} in a process of its own, which answers each line of its input with one line. Single-threaded. */
final class Agent {
    private final List<FileChannel> hoard = new ArrayList<>();
    private Courier station;
    private ServerSocket listener;
    private Socket socket;

    private Agent() {}

    public static void main(String[] arguments) throws IOException {
        Agent agent = new Agent();
        BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String order; (order = orders.readLine()) != null; ) {
            try {
                System.out.println(Child.DONE + agent.obey(order.split(" ", -1)));
            } catch (WeftException fault) {
                System.out.println(fault.code() + " " + fault.getMessage().replace('\n', ' '));
            } catch (Exception | AssertionError fault) {
                System.out.println(fault.toString().replace('\n', ' '));
            }
        }
    }

    private Object obey(String[] words) throws IOException, InterruptedException {
        return switch (words[0]) {
            case "pid" -> ProcessHandle.current().pid();
            case "open" -> {
                Address local = words.length > 2 ? Address.parse(words[2]) : null;
                station = new Courier(Hints.any().withProvider(words[1]).withLocal(local));
                yield station.address();
            }
            case "sink" -> listen(words[1]);
            case "echo" -> echo(words[1]);
            case "counter" -> station.counter(words[1]);
            case "down" -> station.event(Event.PeerDown.class).failure().code();
            case "read-all" -> Arrays.hashCode(socket.getInputStream().readAllBytes());
            default -> act(words);
        };
    }

    private String act(String[] words) throws IOException {
        switch (words[0]) {
            case "send" ->
                station.send(
                        Address.parse(words[5]),
                        number(words, 1),
                        number(words, 2),
                        number(words, 3),
                        Courier.Memory.valueOf(words[4]));
            case "expect" ->
                station.expect(number(words, 1), number(words, 2), number(words, 3), Courier.Memory.valueOf(words[4]));
            case "post" -> station.post(station.op.receive(Courier.ANY).ignore(-1), Bytes.blank(number(words, 1)));
            case "finish" -> station.finishSends();
            case "dial" ->
                socket = Streams.socketFactory(Weft.registry(), Hints.any().withProvider(words[1]))
                        .createSocket("localhost", number(words, 2));
            case "write" -> socket.getOutputStream().write(Bytes.content(number(words, 1), number(words, 2)));
            case "write-at-exit" -> Runtime.getRuntime().addShutdownHook(new Thread(() -> writeLast(words)));
            case "accept" -> socket = listener.accept();
            case "read" -> FileChannel.open(Path.of(words[1])).close();
            case "connect" ->
                SocketChannel.open(UnixDomainSocketAddress.of(words[1])).close();
            case "hoard" -> hoardDescriptors();
            case "release" -> releaseDescriptors();
            default -> throw new IllegalArgumentException("no such order: " + words[0]);
        }
        return "";
    }

    private int listen(String provider) throws IOException {
        Hints hints = Hints.any().withProvider(provider);
        listener = Streams.serverSocketFactory(Weft.registry(), hints).createServerSocket(0);
        return listener.getLocalPort();
    }

    /** Serves one stream on a thread of its own, and returns the port. */
    private int echo(String provider) throws IOException {
        int port = listen(provider);
        ServerSocket server = listener;
        Thread thread = new Thread(() -> {
            try (server;
                    Socket caller = server.accept()) {
                caller.getInputStream().transferTo(caller.getOutputStream());
            } catch (IOException fault) {
                throw new UncheckedIOException(fault);
            }
        });
        thread.setDaemon(true);
        thread.start();
        return port;
    }

    private static int number(String[] words, int index) {
        return Integer.parseInt(words[index]);
    }

    /** Writes from a shutdown hook, once Weft's own has had its turn. */
    private void writeLast(String[] words) {
        try {
            for (Thread exit : ThisProcess.threads("weft-exit")) {
                exit.join();
            }
            socket.getOutputStream().write(Bytes.content(number(words, 1), number(words, 2)));
        } catch (IOException | InterruptedException fault) {
            throw new AssertionError(fault);
        }
    }

    private void hoardDescriptors() throws IOException {
        try {
            while (true) {
                hoard.add(FileChannel.open(Path.of("/dev/null")));
            }
        } catch (IOException fault) {
            if (hoard.isEmpty()) {
                throw fault;
            }
        }
    }

    private void releaseDescriptors() throws IOException {
        for (FileChannel file : hoard) {
            file.close();
        }
        hoard.clear();
    }
}
