package io.weft.core;

import io.weft.api.Allocation;
import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.nativeaccess.Addresses;
import io.weft.nativeaccess.Libc;
import io.weft.nativeaccess.Mapping;
import io.weft.nativeaccess.MemoryFile;
import io.weft.spi.SharedMemory;
import java.lang.invoke.VarHandle;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A domain's allocations, within its limit, and found by address. */
final class Allocations {
    /** Direct memory from the JDK, where there is no shared memory. The collector frees it. */
    class Plain extends DomainHandle implements Allocation {
        final ByteBuffer memory;

        Plain(ByteBuffer memory) {
            super(Allocations.this.domain);
            this.memory = memory;
        }

        @Override
        public ByteBuffer buffer() {
            return whileOpen(() -> memory);
        }

        @Override
        void release() {
            bytes -= memory.capacity();
            free();
        }

        @Nullable
        SharedMemory shared() {
            return null;
        }

        void free() {
            ByteBuffer whole = memory.duplicate().clear();
            while (whole.hasRemaining()) {
                whole.put((byte) 0);
            }
        }

        @Override
        public String toString() {
            return "allocation of " + memory.capacity() + " bytes";
        }
    }

    private final class Shared extends Plain {
        final SharedMemory shared;
        private final MemoryFile file;
        private final Mapping mapping;

        Shared(MemoryFile file, Mapping mapping, int size) {
            super(mapping.lend(SharedMemory.DATA_OFFSET, size).order(ByteOrder.BIG_ENDIAN));
            this.file = file;
            this.mapping = mapping;
            shared = new SharedMemory(file.id(), file.descriptor(), mapping.address() + SharedMemory.DATA_OFFSET, size);
            vouch(file.id());
        }

        @Override
        SharedMemory shared() {
            return shared;
        }

        private void vouch(long id) {
            mapping.view(SharedMemory.ID_OFFSET, Long.BYTES).putLong(0, id);
            VarHandle.fullFence();
        }

        @Override
        void free() {
            sorted.remove(this);
            vouch(0);
            domain.top.allocationClosing(shared);
            try (file) {
                mapping.blank();
                file.discardContents();
            } finally {
                Reference.reachabilityFence(memory);
            }
        }
    }

    private final CoreDomain domain;
    private final List<Shared> sorted = new ArrayList<>();
    private long bytes;

    Allocations(CoreDomain domain) {
        this.domain = domain;
    }

    Plain allocate(int size) {
        Checks.within("an allocation's size", size, 0, Integer.MAX_VALUE);
        long limit = domain.settings.get(CoreSettings.MEMORY_LIMIT);
        if (bytes + size > limit) {
            throw new WeftException(
                    ErrorCode.LIMIT,
                    "cannot allocate " + size + " bytes beside " + bytes + ": the setting memory.limit is " + limit);
        }
        Plain made = size == 0 || Libc.unavailableReason() != null
                ? new Plain(ByteBuffer.allocateDirect(size))
                : share(size);
        bytes += size;
        return made;
    }

    private Shared share(int size) {
        MemoryFile file = MemoryFile.create(SharedMemory.DATA_OFFSET + (long) size);
        try {
            Shared made = new Shared(file, file.map(), size);
            sorted.add(countAtOrBelow(made.shared.address()), made);
            return made;
        } catch (RuntimeException fault) {
            file.close();
            throw fault;
        }
    }

    private @Nullable Shared holder(long address, int length) {
        int index = countAtOrBelow(address) - 1;
        Shared found = index < 0 ? null : sorted.get(index);
        return found != null && address + length <= found.shared.address() + found.shared.size() ? found : null;
    }

    @Nullable
    SharedMemory at(long address, int length) {
        Shared found = holder(address, length);
        return found == null ? null : found.shared;
    }

    /** The allocation that holds a buffer's memory; null if none does. */
    @Nullable
    DomainHandle holding(ByteBuffer buffer) {
        return buffer.isDirect() && !sorted.isEmpty() ? holder(Addresses.of(buffer), buffer.capacity()) : null;
    }

    private int countAtOrBelow(long address) {
        int low = 0;
        int high = sorted.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (sorted.get(middle).shared.address() <= address) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
