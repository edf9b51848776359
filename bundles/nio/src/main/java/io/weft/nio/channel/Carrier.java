package io.weft.nio.channel;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Moves a connected channel's bytes: blocking if the channel is, and with the JDK's exceptions. Thread-safe. */
interface Carrier extends Phase {
    /** A timeout of 0 is none. With another, the buffer has an array, and its position does not matter afterwards. */
    int read(ByteBuffer target, int timeoutMillis) throws IOException;

    long read(ByteBuffer[] targets, int first, int count) throws IOException;

    int available() throws IOException;

    int write(ByteBuffer source) throws IOException;

    long write(ByteBuffer[] sources, int first, int count) throws IOException;

    void shutdownInput() throws IOException;

    void shutdownOutput() throws IOException;
}
