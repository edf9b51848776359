package io.weft.nio.reach;

import io.weft.api.Address;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The TCP ports of this host behind which Weft listens too, so that no probe goes to a stranger. Each is a symbolic link
 * in the user's private folder, which counts only while its process lives. Thread-safe.
 *
 * <pre>
 * weft-UID/port-NETWORK_NAMESPACE-PID_NAMESPACE-PORT-IP  -&gt;  PID START_TICKS LINK_HOST LINK_PORT
 * </pre>
 */
final class HostPorts {
    private static final Logger LOG = LoggerFactory.getLogger(HostPorts.class);
    private static final Set<PosixFilePermission> PRIVATE = PosixFilePermissions.fromString("rwx------");
    private static final String ANY_IPV4 = "0.0.0.0";
    private static final String ANY = "0:0:0:0:0:0:0:0";
    private static final int KNOWN_LIMIT = 1024;
    private static final int START_FIELD = 20;

    /** Asking the kernel about a process costs more than all the rest of a connect, so its answer stands so long. */
    private static final long ALIVE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private record Entry(ProcessHandle owner, Address link, AtomicLong seenAlive) {
        boolean isAlive() {
            long now = System.nanoTime();
            if (now - seenAlive.get() > ALIVE_NANOS) {
                if (!owner.isAlive()) {
                    return false;
                }
                seenAlive.set(now);
            }
            return true;
        }
    }

    final String directory;

    private final Map<Path, Entry> known = new ConcurrentHashMap<>();

    /** The start of each link's path; null if there is no such folder, as on another system than Linux. */
    private final @Nullable String prefix;

    HostPorts(String directory) {
        this.directory = directory;
        prefix = open(directory);
    }

    private static @Nullable String open(String directory) {
        try {
            Object user = Files.getAttribute(Path.of("/proc/self"), "unix:uid");
            Path folder = Path.of(directory, "weft-" + Integer.toUnsignedString((Integer) user));
            Files.createDirectories(folder, PosixFilePermissions.asFileAttribute(PRIVATE));
            if (!Files.readAttributes(folder, "unix:uid,permissions", LinkOption.NOFOLLOW_LINKS)
                    .equals(Map.of("uid", user, "permissions", PRIVATE))) {
                throw new IOException(folder + " is not a folder that only this user can enter");
            }
            return folder.resolve("port-" + namespace("net") + "-" + namespace("pid") + "-")
                    .toString();
        } catch (IOException | InvalidPathException | UnsupportedOperationException fault) {
            LOG.warn("peers on this host stay on TCP; set shm.directory to a writable folder: {}", fault.toString());
            return null;
        }
    }

    private static Object namespace(String kind) throws IOException {
        return Files.getAttribute(Path.of("/proc/self/ns", kind), "unix:ino");
    }

    /** When it started, in ticks since the boot, which no change of the clock moves; empty once it has ended. */
    private static String start(ProcessHandle process) {
        try {
            String status = Files.readString(Path.of("/proc/" + process.pid() + "/stat"), StandardCharsets.ISO_8859_1);
            return status.substring(status.lastIndexOf(')')).split(" ", -1)[START_FIELD];
        } catch (IOException ended) {
            return "";
        }
    }

    /** Returns the link, for its owner to delete; null if there is no folder. The caller has bound that address. */
    @Nullable
    Path publish(InetSocketAddress bound, Address link) throws IOException {
        if (prefix == null) {
            return null;
        }
        sweep(Path.of(prefix));
        ProcessHandle self = ProcessHandle.current();
        Path file = Path.of(prefix + bound.getPort() + "-" + bound.getAddress().getHostAddress());
        Files.deleteIfExists(file);
        return Files.createSymbolicLink(
                file, Path.of(self.pid() + " " + start(self) + " " + link.host() + " " + link.port()));
    }

    /** Removes the links of processes that have ended. */
    private void sweep(Path start) throws IOException {
        try (DirectoryStream<Path> files = Files.newDirectoryStream(start.getParent(), start.getFileName() + "*")) {
            for (Path file : files) {
                if (read(file) == null) {
                    Files.deleteIfExists(file);
                }
            }
        }
    }

    /** Link's address of the listener that a TCP connection to there would reach; null if it has none. */
    @Nullable
    Address find(InetSocketAddress server) throws IOException {
        if (prefix == null) {
            return null;
        }
        InetAddress host = server.getAddress();
        String start = prefix + server.getPort() + "-";
        Address exact = read(Path.of(start + host.getHostAddress()));
        if (exact != null) {
            return exact;
        }
        Address any = read(Path.of(start + ANY));
        any = any == null && host instanceof Inet4Address ? read(Path.of(start + ANY_IPV4)) : any;
        return any != null && isOfThisHost(host) ? any : null;
    }

    static boolean isOfThisHost(InetAddress host) throws SocketException {
        return host.isLoopbackAddress()
                || (!host.isAnyLocalAddress() && NetworkInterface.getByInetAddress(host) != null);
    }

    private @Nullable Address read(Path file) {
        try {
            Entry entry = Files.isSymbolicLink(file)
                    ? known.computeIfAbsent(Files.readSymbolicLink(file), HostPorts::parse)
                    : null;
            if (known.size() > KNOWN_LIMIT) {
                known.clear();
            }
            return entry != null && entry.isAlive() ? entry.link : null;
        } catch (IOException | IllegalArgumentException goneOrDamaged) {
            return null;
        }
    }

    private static @Nullable Entry parse(Path target) {
        String[] words = target.toString().split(" ", -1);
        return words.length != 4
                ? null
                : ProcessHandle.of(Long.parseLong(words[0]))
                        .filter(process -> start(process).equals(words[1]))
                        .map(process -> new Entry(
                                process,
                                new Address("weft", words[2], Integer.parseInt(words[3])),
                                new AtomicLong(System.nanoTime())))
                        .orElse(null);
    }
}
