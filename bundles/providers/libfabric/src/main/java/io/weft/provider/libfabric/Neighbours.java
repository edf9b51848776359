package io.weft.provider.libfabric;

import io.weft.api.Address;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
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

    private static final class Neighbour {
        final long handle;
        final Set<Neighbour> contacts = new HashSet<>();
        volatile boolean closed;
        boolean released;

        Neighbour(long handle) {
            this.handle = handle;
        }
    }

    private final Map<Address, Neighbour> open = new HashMap<>();
    private final Map<Slot, BooleanSupplier> kept = new HashMap<>();

    synchronized void opened(Address address, long handle) {
        open.put(address, new Neighbour(handle));
    }

    /** Notes that an endpoint of ours is about to use a peer, and returns what tells whether that peer lives. */
    synchronized BooleanSupplier contact(Address ours, Address peer) {
        Neighbour self = Objects.requireNonNull(open.get(ours));
        Neighbour other = open.get(peer);
        if (other != null) {
            self.contacts.add(other);
            other.contacts.add(self);
            return () -> !other.closed;
        }
        Path file = Path.of("/dev/shm", peer.host());
        var name = CHOSEN_NAME.matcher(peer.host());
        if (!name.matches()) {
            return () -> Files.isRegularFile(file);
        }
        Optional<ProcessHandle> process =
                ProcessHandle.of(Long.parseLong(name.group(1))).filter(found -> !found.equals(ProcessHandle.current()));
        return () -> process.filter(owner -> lives(owner, file)).isPresent();
    }

    /** Removes the file of an owner that has died, which libfabric would leave for good. */
    private static boolean lives(ProcessHandle owner, Path file) {
        if (owner.isAlive()) {
            return Files.isRegularFile(file);
        }
        if (ProcessHandle.of(owner.pid()).isEmpty()) {
            var unused = file.toFile().delete();
        }
        return false;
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
