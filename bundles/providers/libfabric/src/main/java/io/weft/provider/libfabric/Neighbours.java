package io.weft.provider.libfabric;

import io.weft.api.Address;
import io.weft.api.ApiVersion;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.nativeaccess.Libc;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Keeps libfabric's shm provider from touching memory that is gone. Its endpoints in one process use each other's
 * mappings, so one is really closed only once all that it was in contact with are. And a peer copies straight to and
 * from a pending operation's memory, so that is kept while the peer lives. Thread-safe.
 */
final class Neighbours {
    /** The names that shm chooses: process, user and a count. */
    private static final Pattern CHOSEN_NAME = Pattern.compile("([0-9]{1,9}):[0-9]+:[0-9]+");

    private static final Path FOLDER = Path.of("/dev/shm");
    /** Twice what an endpoint takes with libfabric's default sizes. */
    private static final long FILE_SIZE = 32 << 20;

    private static final class Neighbour {
        final long handle;
        final Set<Neighbour> contacts = new HashSet<>();
        volatile boolean closed;
        boolean released;

        Neighbour(long handle) {
            this.handle = handle;
        }
    }

    /**
     * From this version on, an endpoint that has greeted another of its process, and was not greeted in turn, takes that
     * one's first long message for a bad pointer. The JVM would crash.
     */
    private static final ApiVersion GREETS_BOTH_WAYS = new ApiVersion(2, 5);

    private final boolean introduces;
    private final Map<Address, Neighbour> open = new HashMap<>();
    private final Map<Slot, BooleanSupplier> kept = new HashMap<>();

    Neighbours(ApiVersion version) {
        introduces = version.compareTo(GREETS_BOTH_WAYS) >= 0;
    }

    /** libfabric 2.6 ends the process if it cannot make an endpoint's file, and every version does if that cannot grow. */
    static void requireRoomForAnother() {
        if (!Files.isWritable(FOLDER) || FOLDER.toFile().getUsableSpace() < FILE_SIZE) {
            throw new WeftException(
                    ErrorCode.LIMIT,
                    "libfabric's shm needs " + FOLDER
                            + " writable, with 32 MiB free; make room, or use Weft's own shm");
        }
        Libc.requireSpareDescriptor("cannot open an endpoint");
    }

    synchronized void opened(Address address, long handle) {
        open.put(address, new Neighbour(handle));
    }

    /** Notes that an endpoint of ours is about to use a peer, and returns what tells whether that peer lives. */
    synchronized BooleanSupplier contact(Address ours, Address peer) {
        Neighbour self = Objects.requireNonNull(open.get(ours));
        Neighbour other = open.get(peer);
        if (other != null) {
            if (self.contacts.add(other) && other != self && introduces) {
                Calls.wf_introduce(self.handle, other.handle);
            }
            other.contacts.add(self);
            return () -> !other.closed;
        }
        Path file = Path.of(FOLDER.toString(), peer.host());
        var name = CHOSEN_NAME.matcher(peer.host());
        if (!name.matches()) {
            return () -> Files.isRegularFile(file);
        }
        Path owner = Path.of("/proc", name.group(1));
        boolean seen = Long.parseLong(name.group(1)) != ProcessHandle.current().pid() && Files.exists(owner);
        return () -> seen && lives(owner, file);
    }

    /**
     * Removes the file of an owner that has died, which libfabric would leave for good. A {@link ProcessHandle} would not
     * do: with no descriptor left, it takes every process for dead.
     */
    private static boolean lives(Path owner, Path file) {
        if (Files.notExists(owner)) {
            var unused = file.toFile().delete();
            return false;
        }
        return Files.isRegularFile(file);
    }

    synchronized void keep(Slot slot, BooleanSupplier peerLives) {
        slot.channel = null;
        kept.put(slot, peerLives);
    }

    synchronized void close(Address address) {
        Neighbour self = Objects.requireNonNull(open.remove(address));
        self.closed = true;
        for (Neighbour each :
                Stream.concat(Stream.of(self), self.contacts.stream()).toList()) {
            if (each.closed && !each.released && each.contacts.stream().allMatch(contact -> contact.closed)) {
                each.released = true;
                Calls.wf_close_endpoint(each.handle);
            }
        }
        for (Slot slot : List.copyOf(kept.keySet())) {
            if (!Objects.requireNonNull(kept.get(slot)).getAsBoolean()) {
                kept.remove(slot);
                slot.free();
            }
        }
    }
}
