package io.weft.provider.gni;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A communication domain, attached to the NIC: an id that peers with the same cookie can reach. */
final class Cdm {
    private static final int ATTEMPTS = 16;
    private static final int READ_ONLY = 0x1;
    private static final int NO_INDEX = -1;
    // Forked children do not share the pages; a NIC's error does not kill the process; FMA windows are shared.
    private static final int MODES = 0x1 | 0x8 | 0x20000;

    /**
     * Memory that a peer was still writing when its NIC closed. It is kept from the collector, since the peer may only
     * be paused, and its write must not land in whatever would be put there next.
     */
    private static final Queue<ByteBuffer> ABANDONED = new ConcurrentLinkedQueue<>();

    final GniAddress address;
    final long nic;
    final Scratch out;
    private final long handle;
    private final boolean software;

    /** Registrations that could not end, because a peer was writing. */
    private final List<Registration> lingering = new ArrayList<>();

    private Cdm(long handle, int id, Scratch out, boolean software) {
        this.handle = handle;
        this.out = out;
        this.software = software;
        nic = out.bytes.getLong(0);
        address = new GniAddress(out.bytes.getInt(Long.BYTES), id);
    }

    /** Attaches at an address; with null, at a free one. */
    static Cdm attach(GniDomain domain, @Nullable GniAddress wanted) {
        Scratch out = new Scratch(128);
        int cookie = domain.cookie();
        if (Ugni.GNI_GetPtag(Ugni.DEVICE, cookie, out.address) != Ugni.SUCCESS) {
            throw new WeftException(
                    ErrorCode.INVALID, "the NIC does not know the cookie of the authorization key, or of gni.cookie");
        }
        byte tag = out.bytes.get(0);
        for (int attempt = 0; attempt < (wanted == null ? ATTEMPTS : 1); attempt++) {
            int id = wanted == null ? ThreadLocalRandom.current().nextInt(1 << 24, Integer.MAX_VALUE) : wanted.id();
            long handle =
                    out.handle(Ugni.GNI_CdmCreate(id, tag, cookie, MODES, out.address), "make a communication domain");
            int status = Ugni.GNI_CdmAttach(handle, Ugni.DEVICE, out.address + Long.BYTES, out.address);
            if (status == Ugni.SUCCESS) {
                return new Cdm(handle, id, out, domain.software).at(wanted);
            }
            Ugni.GNI_CdmDestroy(handle);
            if (status != Ugni.INVALID_STATE) {
                Ugni.check(status, "attach to the NIC");
            }
        }
        throw new WeftException(
                ErrorCode.IN_USE, "another endpoint is listening at " + (wanted == null ? "each id tried" : wanted));
    }

    private Cdm at(@Nullable GniAddress wanted) {
        if (wanted != null && wanted.node() != address.node()) {
            close();
            throw new WeftException(
                    ErrorCode.INVALID,
                    wanted + " is not on this node, which is " + Integer.toUnsignedString(address.node()));
        }
        return this;
    }

    /** Makes a uGNI endpoint: bound to a peer, or with null to none. */
    long openEndpoint(long transmitCq, @Nullable GniAddress peer) {
        long ep = out.handle(Ugni.GNI_EpCreate(nic, transmitCq, out.address), "make an endpoint");
        int status = peer == null ? Ugni.SUCCESS : Ugni.GNI_EpBind(ep, peer.node(), peer.id());
        if (status != Ugni.SUCCESS) {
            Ugni.GNI_EpDestroy(ep);
            Ugni.check(status, "bind an endpoint to " + peer);
        }
        return ep;
    }

    /** Registers the range of a registration, whose handle it sets. Returns the status. */
    int register(Registration memory, long receiveCq) {
        int flags = memory.writable ? 0 : READ_ONLY;
        int status = Ugni.GNI_MemRegister(
                nic, memory.start, memory.end - memory.start, receiveCq, flags, NO_INDEX, out.address);
        memory.handleLow = out.bytes.getLong(0);
        memory.handleHigh = out.bytes.getLong(Long.BYTES);
        memory.registered = status == Ugni.SUCCESS;
        return status;
    }

    /** Registers memory of the provider's own. */
    Registration register(long start, long length, long receiveCq) {
        Registration memory = new Registration().cover(start, start + length, true);
        Ugni.check(register(memory, receiveCq), "register memory");
        return memory;
    }

    /** Lets the software uGNI's peers map registered memory, which is part of a file that starts at an address. */
    void back(Registration memory, int descriptor, long base) {
        if (software) {
            Ugni.check(Backend.Addition.weft_ugni_back(nic, handleOf(memory), descriptor, base), "share memory");
        }
    }

    private long handleOf(Registration memory) {
        out.bytes.putLong(0, memory.handleLow).putLong(Long.BYTES, memory.handleHigh);
        return out.address;
    }

    /** Refuses new accesses, and returns whether those under way have ended. If not, it may be called again. */
    boolean deregister(Registration memory) {
        if (memory.registered) {
            memory.registered = Ugni.GNI_MemDeregister(nic, handleOf(memory)) == Ugni.NOT_DONE;
            lingering.remove(memory);
            if (memory.registered) {
                lingering.add(memory);
            }
        }
        return !memory.registered;
    }

    void retryDeregistrations() {
        List.copyOf(lingering).forEach(this::deregister);
    }

    void close() {
        retryDeregistrations();
        lingering.forEach(memory -> Optional.ofNullable(memory.pinned).ifPresent(ABANDONED::add));
        Ugni.GNI_CdmDestroy(handle);
    }
}
