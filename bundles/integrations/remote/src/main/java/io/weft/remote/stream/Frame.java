package io.weft.remote.stream;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * The one-way messages of streams. The side that has a stream gives it a random id, which a call or a result carries.
 * Constants only.
 *
 * <pre>
 * u8 kind | u64 id | rest
 *
 * to the source   CLAIM    the id has arrived
 *                 CREDIT   u32 more bytes that it may send, of items too; the first starts it
 *                 DEMAND   u32 more items that it may send
 *                 CANCEL
 * to the sink     DATA     bytes, or an item as a reply
 *                 END
 *                 THREW    the source's exception, as a reply
 *                 ABORT    UTF-8: why it cannot go on
 * </pre>
 */
final class Frame {
    static final long TAG = 0x7765_6674_2f73_7472L;
    static final int HEADER = 9;

    static final byte CLAIM = 1;
    static final byte CREDIT = 2;
    static final byte DEMAND = 3;
    static final byte CANCEL = 4;
    static final byte DATA = 5;
    static final byte END = 6;
    static final byte THREW = 7;
    static final byte ABORT = 8;

    /** The most bytes of an {@code InputStream} in one message. With its header, link sends it unannounced. */
    static final int CHUNK = 252 << 10;

    /** A stream's first credit. */
    static final int WINDOW = 2 << 20;

    /** The most credit that a stream can have. */
    static final int WIDE_WINDOW = 8 << 20;

    /** A sink gives credit back once it has freed a quarter of its window, so this much is sure to come. */
    static final int SURE = WINDOW - WINDOW / 4;

    private Frame() {}

    static ByteBuffer of(byte kind, long id, byte... rest) {
        return ByteBuffer.allocate(HEADER + rest.length)
                .put(kind)
                .putLong(id)
                .put(rest)
                .flip();
    }

    static ByteBuffer grant(byte kind, long id, int more) {
        return of(kind, id, ByteBuffer.allocate(4).putInt(more).array());
    }

    static ByteBuffer abort(long id, String why) {
        return of(ABORT, id, why.getBytes(StandardCharsets.UTF_8));
    }

    /** The credit that so many bytes take: never little, since each message takes room, nor more than is sure to come. */
    static int cost(int bytes) {
        return Math.min(Math.max(bytes, 1024), SURE);
    }

    static byte[] rest(ByteBuffer frame) {
        byte[] rest = new byte[frame.remaining()];
        frame.get(rest);
        return rest;
    }
}
