package io.weft.provider.shm;

import io.weft.spi.Header;
import io.weft.spi.Inbox;

/**
 * The layout of a ring: records, each at a multiple of 32 bytes and never across the end. The reader polls the first
 * word of the next record, which the writer keeps 0 until the record is whole. So a small message is one cache line.
 *
 * <pre>
 *           0        4      5       6      8      16     24
 *           +--------+------+-------+------+------+------+---------
 * MESSAGE   | length | type | flags | zero | tag  | data | payload
 *           +--------+------+-------+------+------+------+---------
 * REFERENCE | length | type | flags | zero | tag  | data | u64 allocation id, u64 place, u32 length
 *           +--------+------+-------+------+------+------+---------
 * FRAME     | length | type | zero         | header, then the payload if that is within the eager limit
 *           +--------+------+--------------+-----------------------
 * PIECE     | length | type | zero         | the next bytes of a longer frame
 *           +--------+------+--------------+-----------------------
 * WRAP      | zero   | type | zero         | nothing up to the end of the ring
 *           +--------+------+--------------+-----------------------
 * </pre>
 *
 * The length is that of the whole record, without padding. The flags are {@link Header}'s, so a pack is one MESSAGE.
 */
final class Records {
    static final int ALIGNMENT = 32;
    static final int EAGER_LIMIT = Inbox.IN_ORDER_SIZE;

    static final int MESSAGE = 1;
    static final int FRAME = 2;
    static final int PIECE = 3;
    static final int WRAP = 4;
    static final int REFERENCE = 5;

    static final int BODY = Long.BYTES;
    static final int TAG = BODY;
    static final int DATA = TAG + Long.BYTES;
    static final int PAYLOAD = DATA + Long.BYTES;
    static final int ALLOCATION = PAYLOAD;
    static final int PLACE = ALLOCATION + Long.BYTES;
    static final int REFERENCED_LENGTH = PLACE + Long.BYTES;
    static final int REFERENCE_SIZE = REFERENCED_LENGTH + Integer.BYTES;

    private static final int TYPE_SHIFT = 32;
    private static final int FLAGS_SHIFT = 40;

    private Records() {}

    static long word(int type, int flags, int length) {
        return (long) flags << FLAGS_SHIFT | (long) type << TYPE_SHIFT | length;
    }

    static int length(long word) {
        return (int) word;
    }

    static int type(long word) {
        return (int) (word >>> TYPE_SHIFT) & 0xff;
    }

    static int flags(long word) {
        return (int) (word >>> FLAGS_SHIFT) & (Header.TAGGED | Header.HAS_DATA | Header.PACKED);
    }

    static int padded(int length) {
        return (length + ALIGNMENT - 1) & -ALIGNMENT;
    }
}
