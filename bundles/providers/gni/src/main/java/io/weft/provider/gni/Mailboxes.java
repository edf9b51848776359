package io.weft.provider.gni;

import io.weft.api.WeftException;
import io.weft.nativeaccess.Libc;
import io.weft.nativeaccess.Mapping;
import io.weft.nativeaccess.MemoryFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Hands out mailboxes from registered slabs, which take memory only as they are touched. None is ever handed out
 * twice, so a late write by an old peer harms nobody; a slab ends with its last mailbox.
 */
final class Mailboxes {

    private static final int FALLOC_KEEP_SIZE_AND_PUNCH_HOLE = 3;

    /**
     * The shape of a slab. Immutable.
     *
     * @param credits messages in a mailbox
     * @param messageSize bytes in a message
     * @param perSlab mailboxes in a slab
     * @param pageSize what a slab's size is a multiple of
     */
    record Shape(int credits, int messageSize, int perSlab, long pageSize) {}

    /**
     * What a sender needs to know of a mailbox. Immutable. In uGNI's form:
     *
     * <pre>
     * 0      8         16     24        40       44        48              56
     * +------+---------+------+---------+--------+---------+--------------+
     * | type | address | size | handle  | offset | credits | message size |
     * +------+---------+------+---------+--------+---------+--------------+
     * </pre>
     *
     * @param address where it starts, in its owner's process
     * @param handleLow the low word of its registration
     * @param handleHigh the high word
     * @param size its bytes, with those of the word that says that the sender has closed
     * @param credits messages that it holds
     * @param messageSize bytes in one
     */
    record Attributes(long address, long handleLow, long handleHigh, int size, int credits, int messageSize) {
        /** The bytes at the start that are not uGNI's. The sender puts a word there when it closes. */
        static final int RESERVED = 128;

        /** The library's own retransmission would need each message kept until its event. */
        private static final int PLAIN_MAILBOX = 1;

        private static final int TYPE = 0;
        private static final int ADDRESS = TYPE + Long.BYTES;
        private static final int SIZE = ADDRESS + Long.BYTES;
        private static final int HANDLE = SIZE + Long.BYTES;
        private static final int OFFSET = HANDLE + 2 * Long.BYTES;
        private static final int CREDITS = OFFSET + Integer.BYTES;
        private static final int MESSAGE_SIZE = CREDITS + Integer.BYTES;
        static final int BYTES = MESSAGE_SIZE + Long.BYTES;

        /** Returns the address that it wrote to. */
        long write(Scratch target, int at) {
            target.bytes
                    .putInt(at + TYPE, PLAIN_MAILBOX)
                    .putLong(at + ADDRESS, address)
                    .putInt(at + SIZE, size - RESERVED)
                    .putLong(at + HANDLE, handleLow)
                    .putLong(at + HANDLE + Long.BYTES, handleHigh)
                    .putInt(at + OFFSET, RESERVED)
                    .putInt(at + CREDITS, credits)
                    .putInt(at + MESSAGE_SIZE, messageSize);
            return target.address + at;
        }
    }

    /** One mailbox, whose bytes must not be touched after {@link #free}. */
    final class Mailbox {
        final Attributes attributes;
        final ByteBuffer bytes;
        private final Slab slab;
        private final long offset;

        private Mailbox(Slab slab) {
            this.slab = slab;
            offset = (long) slab.stride * slab.handedOut++;
            slab.open++;
            bytes = slab.mapping.view(offset, slab.stride).order(ByteOrder.LITTLE_ENDIAN);
            attributes = new Attributes(
                    slab.mapping.address() + offset,
                    slab.memory.handleLow,
                    slab.memory.handleHigh,
                    slab.stride,
                    slab.shape.credits(),
                    slab.shape.messageSize());
        }

        void free() {
            Libc.fallocate(slab.file.descriptor(), FALLOC_KEEP_SIZE_AND_PUNCH_HOLE, offset, slab.stride);
            if (--slab.open == 0 && slab != current) {
                slab.close();
            }
        }
    }

    private final class Slab {
        final Shape shape;
        final int stride;
        final MemoryFile file;
        final Mapping mapping;
        final Registration memory;
        int handedOut;
        int open;

        Slab(Shape shape) {
            this.shape = shape;
            long attributes =
                    new Attributes(0, 0, 0, 0, shape.credits(), shape.messageSize()).write(cdm.out, Long.BYTES);
            int needed =
                    (int) cdm.out.handle(Ugni.GNI_SmsgBufferSizeNeeded(attributes, cdm.out.address), "size a mailbox");
            // Whole pages, so that a freed mailbox gives its memory back.
            stride = (int) Mapping.pageOf(Attributes.RESERVED + needed + Mapping.pageSize() - 1L);
            long pages = ((long) stride * shape.perSlab() + shape.pageSize() - 1) / shape.pageSize();
            file = MemoryFile.create(pages * shape.pageSize());
            Mapping mapped = null;
            try {
                mapped = file.map();
                mapping = mapped;
                memory = cdm.register(mapping.address(), mapping.size(), receiveCq);
                cdm.back(memory, file.descriptor(), mapping.address());
            } catch (WeftException fault) {
                Optional.ofNullable(mapped).ifPresent(Mapping::unmap);
                file.close();
                throw fault;
            }
            slabBytes += mapping.size();
        }

        void close() {
            slabBytes -= mapping.size();
            cdm.deregister(memory);
            mapping.unmap();
            file.close();
        }
    }

    /** The addresses that the open slabs take. */
    long slabBytes;

    private final Cdm cdm;
    private final long receiveCq;
    private @Nullable Slab current;

    Mailboxes(Cdm cdm, long receiveCq) {
        this.cdm = cdm;
        this.receiveCq = receiveCq;
    }

    Mailbox take(Shape shape) {
        Slab slab = current;
        if (slab == null || slab.handedOut == shape.perSlab() || !slab.shape.equals(shape)) {
            slab = new Slab(shape);
            close();
            current = slab;
        }
        return new Mailbox(slab);
    }

    /** Lets go of the newest slab. */
    void close() {
        if (current != null && current.open == 0) {
            current.close();
        }
        current = null;
    }
}
