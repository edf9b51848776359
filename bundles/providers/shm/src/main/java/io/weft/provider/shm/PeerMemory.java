package io.weft.provider.shm;

import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.nativeaccess.Mapping;
import io.weft.nativeaccess.MemoryFile;
import io.weft.spi.SharedMemory;
import io.weft.spi.support.Protocol;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The peer's allocations that this side has mapped: the most recently used, so that addresses are not used up. */
final class PeerMemory {
    private static final int LIMIT = 64;

    /** One of the peer's allocations. Its buffers die when it is evicted, so they are not kept across steps. */
    static final class Mapped {
        final ByteBuffer bytes;
        private final long id;
        private final Mapping mapping;
        private final ByteBuffer header;

        private Mapped(MemoryFile file) {
            long size = file.size() - SharedMemory.DATA_OFFSET;
            Protocol.require(size >= 0 && size <= Integer.MAX_VALUE, "an allocation has a bad size");
            id = file.id();
            mapping = file.map();
            header = mapping.view(0, SharedMemory.DATA_OFFSET);
            bytes = mapping.view(SharedMemory.DATA_OFFSET, (int) size);
        }

        /** Whether the peer still has it. Asked after a copy, this proves the copy good. */
        boolean isLive() {
            VarHandle.acquireFence();
            return (long) Segment.WORDS.getVolatile(header, SharedMemory.ID_OFFSET) == id;
        }

        boolean holds(long offset, long length) {
            return offset >= 0 && length >= 0 && offset <= bytes.capacity() - length;
        }
    }

    final int pid;
    /** The most recently used last. */
    private final List<Mapped> mapped = new ArrayList<>();

    /** Why the last allocation could not be mapped. */
    Failure lastFault = SingleCopy.WITHDRAWN;

    PeerMemory(int pid) {
        this.pid = pid;
    }

    /** An address in one of this side's allocations, as the peer finds it: the descriptor, then the offset. */
    static long place(SharedMemory allocation, long address) {
        return (long) allocation.descriptor() << Integer.SIZE | (address - allocation.address());
    }

    static int descriptor(long place) {
        return (int) (place >>> Integer.SIZE);
    }

    static long offset(long place) {
        return Integer.toUnsignedLong((int) place);
    }

    /** Null if it cannot be mapped: it is gone, or this process is out of descriptors or addresses. */
    @Nullable
    Mapped find(long id, int descriptor) {
        for (int i = mapped.size() - 1; i >= 0; i--) {
            Mapped found = mapped.get(i);
            if (found.id == id) {
                if (i < mapped.size() - 1) {
                    mapped.add(mapped.remove(i));
                }
                return found;
            }
        }
        for (int i = mapped.size() - 1; i >= 0; i--) {
            if (!mapped.get(i).isLive() || (i == 0 && mapped.size() == LIMIT)) {
                mapped.remove(i).mapping.unmap();
            }
        }
        try (MemoryFile file = MemoryFile.open(pid, descriptor, id)) {
            Mapped made = new Mapped(file);
            mapped.add(made);
            return made;
        } catch (WeftException unmappable) {
            lastFault = unmappable.failure();
            return null;
        }
    }

    void unmapAll() {
        mapped.forEach(each -> each.mapping.unmap());
        mapped.clear();
    }
}
