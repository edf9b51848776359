package io.weft.provider.efa.rxr;

import java.time.Duration;

/**
 * The settings that the protocol goes by, read when an endpoint opens. Immutable.
 *
 * @param mediumSize the longest message that is sent unasked
 * @param readMessageSize the shortest message that the receiver's device reads
 * @param readWriteSize the shortest write that the target's device reads
 * @param readSegmentSize the most bytes in one read by the device
 * @param runtSize how much of a long-read message may be sent ahead
 * @param ctsCredits the packets that one CTS grants to C libfabric
 * @param backlogLimit the bytes that an endpoint holds for all peers before it holds back those that must wait
 * @param handshakeLimit the most strangers whose handshake is unfinished
 * @param connectTimeout how long a handshake may take
 * @param peerTimeout how long a peer may be silent
 * @param firstMessageId 0, but for a test of the wrap
 */
public record Tuning(
        int mediumSize,
        int readMessageSize,
        int readWriteSize,
        int readSegmentSize,
        int runtSize,
        int ctsCredits,
        long backlogLimit,
        int handshakeLimit,
        Duration connectTimeout,
        Duration peerTimeout,
        int firstMessageId) {
    /** The most that a message may send unasked, so that it always fits a peer's credit. */
    public static final int LARGEST_UNASKED = Credit.WINDOW / 2;
}
