package io.weft.core.sockets;

import io.weft.api.WeftException;
import io.weft.api.stream.StreamEndpoint;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;

/** An endpoint's output, as a blocking stream. Thread-safe: the bytes of one write stay together. */
public final class StreamOutput extends OutputStream {
    private final StreamEndpoint endpoint;
    private final Object owner;
    private final ReentrantLock writing = new ReentrantLock();

    /** The owner is kept from being cleaned up. */
    public StreamOutput(StreamEndpoint endpoint, Object owner) {
        this.endpoint = endpoint;
        this.owner = owner;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, bytes.length);
        if (length == 0) {
            return;
        }
        ByteBuffer source = ByteBuffer.wrap(bytes);
        int done = 0;
        try {
            // A pending interrupt stops only a write that has to wait, so that a farewell still goes out.
            if (!writing.tryLock()) {
                writing.lockInterruptibly();
            }
            try {
                while ((done += endpoint.write(source, offset + done, length - done)) < length) {
                    endpoint.awaitWritable(Deadline.FOREVER);
                }
            } finally {
                writing.unlock();
            }
        } catch (WeftException fault) {
            throw IoFaults.ofTransfer(fault);
        } catch (InterruptedException interrupt) {
            throw IoFaults.interrupted(done);
        } finally {
            Reference.reachabilityFence(owner);
        }
    }

    @Override
    public void close() throws IOException {
        IoFaults.translating(endpoint::close);
    }
}
