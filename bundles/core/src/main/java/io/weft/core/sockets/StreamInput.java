package io.weft.core.sockets;

import io.weft.api.WeftException;
import io.weft.api.stream.StreamEndpoint;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.Reference;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.IntSupplier;

/** An endpoint's input, as a blocking stream. Thread-safe. */
public final class StreamInput extends InputStream {
    private final StreamEndpoint endpoint;
    /** A socket's own, which keeps that socket from being cleaned up. */
    private final IntSupplier timeoutMillis;

    public StreamInput(StreamEndpoint endpoint, IntSupplier timeoutMillis) {
        this.endpoint = endpoint;
        this.timeoutMillis = timeoutMillis;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        if (length == 0) {
            return 0;
        }
        ByteBuffer target = ByteBuffer.wrap(bytes);
        Deadline deadline = Deadline.of(timeoutMillis.getAsInt());
        try {
            int count;
            while ((count = endpoint.read(target, offset, length)) == 0) {
                if (!endpoint.awaitReadable(deadline.left())) {
                    throw new SocketTimeoutException("Read timed out");
                }
            }
            return count;
        } catch (WeftException fault) {
            throw IoFaults.ofTransfer(fault);
        } catch (InterruptedException interrupt) {
            throw IoFaults.interrupted(0);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public int available() throws IOException {
        try {
            return endpoint.readable();
        } catch (WeftException fault) {
            throw IoFaults.ofTransfer(fault);
        }
    }

    @Override
    public void close() throws IOException {
        IoFaults.translating(endpoint::close);
    }
}
