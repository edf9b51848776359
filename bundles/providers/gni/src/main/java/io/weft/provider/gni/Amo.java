package io.weft.provider.gni;

import io.weft.api.AtomicOp;
import io.weft.api.Datatype;
import io.weft.spi.Header;
import io.weft.spi.Outbound;
import java.nio.ByteBuffer;

/** The atomic operations that Aries does itself: on one aligned element of 32 or 64 bits. Stateless. */
final class Amo {
    static final int NONE = 0;

    // A command is one of these, plus its width, plus NO_FETCH if it returns nothing.
    private static final int AND = 0x40;
    private static final int OR = 0x42;
    private static final int XOR = 0x44;
    private static final int SWAP = 0x46;
    private static final int AND_XOR = 0x48;
    private static final int COMPARE_SWAP = 0x4a;
    private static final int MIN = 0x50;
    private static final int MAX = 0x52;
    private static final int ADD = 0x54;
    private static final int FLOAT_MIN = 0x58;
    private static final int FLOAT_MAX = 0x5a;
    private static final int FLOAT_ADD = 0x5c;

    private static final int WIDE = 0x1;
    private static final int NO_FETCH = 0x100;
    private static final int NARROW = 0x200;

    private Amo() {}

    /** The command for an operation with one range; {@link #NONE} if the NIC has none. */
    static int command(Header atomic) {
        int size = atomic.datatype.size();
        int base = size < Integer.BYTES || atomic.remoteLength[0] != size ? NONE : base(atomic);
        return base == NONE
                ? NONE
                : base | (size == Long.BYTES ? WIDE : NARROW) | (atomic.has(Header.FETCH) ? 0 : NO_FETCH);
    }

    private static int base(Header atomic) {
        Datatype type = atomic.datatype;
        boolean real = type.isFloatingPoint();
        boolean unsigned = type == Datatype.UINT32 || type == Datatype.UINT64;
        return switch (atomic.atomicOp) {
            case MIN -> unsigned ? NONE : real ? FLOAT_MIN : MIN;
            case MAX -> unsigned ? NONE : real ? FLOAT_MAX : MAX;
            // The NIC's sum of doubles is known to be wrong.
            case SUM -> type == Datatype.DOUBLE ? NONE : real ? FLOAT_ADD : ADD;
            case BITWISE_OR -> OR;
            case BITWISE_AND, READ -> AND;
            case BITWISE_XOR -> atomic.length > type.size() ? AND_XOR : XOR;
            case WRITE -> SWAP;
            // The NIC compares bits, which is wrong for zeros and for what is not a number.
            case SWAP_IF_EQUAL -> real ? NONE : COMPARE_SWAP;
            case MASKED_SWAP -> AND_XOR;
            default -> NONE;
        };
    }

    /** Gives a post the operation's command and operands. */
    static Post load(Outbound atomic, Post post) {
        ByteBuffer bytes = post.bounce.bytes;
        int size = atomic.datatype.size();
        atomic.payload.copyTo(0, bytes, 0, atomic.length);
        long operand = size == Long.BYTES ? bytes.getLong(0) : Integer.toUnsignedLong(bytes.getInt(0));
        long comparand = size == Long.BYTES ? bytes.getLong(size) : Integer.toUnsignedLong(bytes.getInt(size));
        int command = command(atomic);
        if (atomic.atomicOp == AtomicOp.READ) {
            return post.command(command, -1, 0);
        } else if (atomic.atomicOp == AtomicOp.MASKED_SWAP) {
            return post.command(command, ~comparand, operand & comparand);
        }
        return atomic.length > size ? post.command(command, comparand, operand) : post.command(command, operand, 0);
    }
}
