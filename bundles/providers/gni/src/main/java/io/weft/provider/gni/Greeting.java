package io.weft.provider.gni;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The datagram that sets up a virtual channel. Immutable.
 *
 * <pre>
 * 0        4      5       8          12      16        24        32
 * +--------+------+-------+----------+-------+---------+---------+
 * | "WGN1" | kind | type  | endpoint | nic   | dialled | channel |
 * +--------+------+-------+----------+-------+---------+---------+
 * 32        40        56      60        62     64
 * +---------+---------+-------+---------+------+--------------+
 * | mailbox | handle  | size  | credits | zero | message size |     little-endian
 * +---------+---------+-------+---------+------+--------------+
 * </pre>
 *
 * @param kind what it says
 * @param type the ordinal of the endpoint type
 * @param endpoint the sender's endpoint
 * @param nic the sender's domain, which owns the mailbox and takes the answer
 * @param dialled the dialler's name for the channel
 * @param channel the sender's name for it
 * @param mailbox where the sender receives
 */
record Greeting(
        Kind kind,
        int type,
        GniAddress endpoint,
        GniAddress nic,
        long dialled,
        long channel,
        Mailboxes.Attributes mailbox) {
    enum Kind {
        REQUEST,
        RESPONSE,
        /** The endpoint is of another type. */
        MISMATCH,
        /** The endpoint has no mailbox to give, or cannot reach the dialler's. */
        FAULT,
        /** Nothing: that it is taken shows that the endpoint lives. */
        PING
    }

    private static final int MAGIC_VALUE = 0x314e_4757;

    private static final int MAGIC = 0;
    private static final int KIND = MAGIC + Integer.BYTES;
    private static final int TYPE = KIND + 1;
    private static final int ENDPOINT = KIND + Integer.BYTES;
    private static final int NIC = ENDPOINT + Integer.BYTES;
    private static final int DIALLED = NIC + Integer.BYTES;
    private static final int CHANNEL = DIALLED + Long.BYTES;
    private static final int MAILBOX = CHANNEL + Long.BYTES;
    private static final int HANDLE = MAILBOX + Long.BYTES;
    private static final int MAILBOX_SIZE = HANDLE + 2 * Long.BYTES;
    private static final int CREDITS = MAILBOX_SIZE + Integer.BYTES;
    private static final int MESSAGE_SIZE = CREDITS + Integer.BYTES;
    static final int SIZE = MESSAGE_SIZE + Integer.BYTES;

    void write(ByteBuffer target) {
        target.putInt(MAGIC, MAGIC_VALUE)
                .put(KIND, (byte) kind.ordinal())
                .put(TYPE, (byte) type)
                .putInt(ENDPOINT, endpoint.id())
                .putInt(NIC, nic.id())
                .putLong(DIALLED, dialled)
                .putLong(CHANNEL, channel)
                .putLong(MAILBOX, mailbox.address())
                .putLong(HANDLE, mailbox.handleLow())
                .putLong(HANDLE + Long.BYTES, mailbox.handleHigh())
                .putInt(MAILBOX_SIZE, mailbox.size())
                .putInt(CREDITS, mailbox.credits())
                .putInt(MESSAGE_SIZE, mailbox.messageSize());
    }

    /** Reads what came from a node; null if it is no greeting. */
    static @Nullable Greeting read(ByteBuffer source, int node) {
        int kind = Byte.toUnsignedInt(source.get(KIND));
        int messageSize = source.getInt(MESSAGE_SIZE);
        if (source.getInt(MAGIC) != MAGIC_VALUE
                || kind >= Kind.values().length
                || messageSize < Tuning.SMALLEST_MAIL
                || messageSize > Tuning.LARGEST_MAIL) {
            return null;
        }
        return new Greeting(
                Kind.values()[kind],
                source.get(TYPE),
                new GniAddress(node, source.getInt(ENDPOINT)),
                new GniAddress(node, source.getInt(NIC)),
                source.getLong(DIALLED),
                source.getLong(CHANNEL),
                new Mailboxes.Attributes(
                        source.getLong(MAILBOX),
                        source.getLong(HANDLE),
                        source.getLong(HANDLE + Long.BYTES),
                        source.getInt(MAILBOX_SIZE),
                        Short.toUnsignedInt(source.getShort(CREDITS)),
                        messageSize));
    }

    /** The answer that turns this request away. */
    Greeting refusal(Kind why) {
        return new Greeting(why, type, endpoint, nic, dialled, 0, mailbox);
    }
}
