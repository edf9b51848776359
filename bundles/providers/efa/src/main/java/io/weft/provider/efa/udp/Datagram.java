package io.weft.provider.efa.udp;

import io.weft.provider.efa.device.SequenceWindow;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A datagram that is kept until it is acknowledged, and the layout of all datagrams. Used under the gate.
 *
 * <pre>
 * 0       2      3   4        8        12         16      20     24             28
 * +-------+------+---+--------+--------+----------+-------+------+--------------+------
 * | magic | kind | 0 | source | target | sequence | stamp | echo | acknowledged | body
 * +-------+------+---+--------+--------+----------+-------+------+--------------+------
 * </pre>
 *
 * All is little-endian. Source and target are the two ends' random ids for the path; the target is 0 until it is known.
 * The sequence numbers a datagram and the stamp each transmission; the echo is the latest stamp that has arrived.
 * Acknowledged is the first sequence that has not. The body of {@code DATA} is packets, each after its length as a u16.
 * That of {@code ACK} is a bit for each sequence from the acknowledged one on, set if it has arrived.
 */
final class Datagram {
    static final short MAGIC = 0x5257;

    static final byte DATA = 1;
    static final byte ACK = 2;

    /** The sender has no path with the id that it was sent to. */
    static final byte RESET = 3;
    /** Asks for any answer, which is a reset with no target. See {@link Knocks}. */
    static final byte KNOCK = 4;

    static final int KIND = 2;
    static final int SOURCE = KIND + 2;
    static final int TARGET = SOURCE + 4;
    static final int SEQUENCE = TARGET + 4;
    static final int STAMP = SEQUENCE + 4;
    static final int ECHO = STAMP + 4;
    static final int ACKNOWLEDGED = ECHO + 4;
    static final int BODY = ACKNOWLEDGED + 4;
    static final int PACKET_PREFIX = Short.BYTES;

    /** The most datagrams from the oldest unacknowledged one to the newest. */
    static final int WINDOW = SequenceWindow.SIZE;

    /** Where a datagram that has been numbered stands. */
    enum State {
        WAITING,
        IN_FLIGHT,
        ARRIVED
    }

    final ByteBuffer bytes;
    State state = State.WAITING;
    int length;
    int stamp;
    long sentAt;

    /** The path's count of packets, up to and with this datagram's. */
    long packets;

    Datagram(int capacity) {
        bytes = ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN);
    }

    static ByteBuffer begin(ByteBuffer bytes, byte kind, int source, int target) {
        return bytes.clear()
                .putShort(0, MAGIC)
                .putShort(KIND, kind)
                .putInt(SOURCE, source)
                .putInt(TARGET, target);
    }
}
