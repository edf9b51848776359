package io.weft.provider.gni;

import io.weft.spi.Header;
import io.weft.spi.support.Protocol;

/**
 * What an initiator knows of a peer's region. It travels in the header of a {@link Control#REGION} frame:
 *
 * <pre>
 *           address                key                length
 * range 0   as peers name it       the region's key   its length
 * range 1   in the peer's process  traits             0
 * range 2   handle, low word       handle, high word  0
 * </pre>
 */
final class RemoteRegion {
    /** The answer holds for as long as the region does. Without a right, each access goes through the mailbox. */
    static final int SETTLED = 1;

    static final int READABLE = 1 << 1;
    static final int WRITABLE = 1 << 2;
    static final int ALLOCATED = 1 << 3;

    long key;
    int traits;
    long address;
    int length;
    long start;
    long handleLow;
    long handleHigh;

    boolean has(int allOfTraits) {
        return (traits & allOfTraits) == allOfTraits;
    }

    boolean holds(long from, int bytes) {
        long offset = from - address;
        return offset >= 0 && offset <= (long) length - bytes;
    }

    void write(Header frame) {
        frame.addRemote(address, length, key);
        frame.addRemote(start, 0, traits);
        frame.addRemote(handleLow, 0, handleHigh);
    }

    void read(Header frame) {
        Protocol.require(frame.remoteCount == 3, "its account of a region is malformed");
        address = frame.remoteAddress[0];
        length = frame.remoteLength[0];
        key = frame.remoteKey[0];
        start = frame.remoteAddress[1];
        traits = (int) frame.remoteKey[1];
        handleLow = frame.remoteAddress[2];
        handleHigh = frame.remoteKey[2];
    }
}
