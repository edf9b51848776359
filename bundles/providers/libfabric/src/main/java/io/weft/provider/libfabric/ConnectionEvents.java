package io.weft.provider.libfabric;

import io.weft.nativeaccess.Addresses;
import java.nio.ByteBuffer;

/** Reads the events of a connected or passive endpoint. Used under the gate. */
final class ConnectionEvents {
    static final int NONE = 0;
    static final int REQUEST = 1;
    static final int CONNECTED = 2;
    static final int SHUTDOWN = 3;
    static final int FAILED = 4;

    // struct event: | error: i64 | data size: i64 | request: pointer | data: 256 bytes | peer's name: 256 bytes |
    private static final int ERROR = 0;
    private static final int DATA_SIZE = ERROR + Long.BYTES;
    private static final int REQUEST_INFO = DATA_SIZE + Long.BYTES;
    private static final int DATA = REQUEST_INFO + Long.BYTES;
    private static final int PEER = DATA + Calls.CONNECTION_DATA;

    private final ByteBuffer event = Calls.memory(PEER + Calls.NAME_SIZE);
    private final long eventAddress = Addresses.of(event);

    /** Returns the kind of the next event, which the other methods then describe. */
    int next(long endpoint) {
        return Calls.wf_next_event(endpoint, eventAddress);
    }

    int error() {
        return (int) event.getLong(ERROR);
    }

    long request() {
        return event.getLong(REQUEST_INFO);
    }

    byte[] data() {
        return bytes(DATA, (int) event.getLong(DATA_SIZE));
    }

    byte[] peer() {
        return bytes(PEER, Calls.NAME_SIZE);
    }

    private byte[] bytes(int offset, int length) {
        byte[] bytes = new byte[length];
        event.get(offset, bytes);
        return bytes;
    }
}
