package io.weft.nio.channel;

import io.weft.api.ErrorCode;
import io.weft.api.WeftException;
import io.weft.api.stream.StreamEndpoint;
import io.weft.nio.reach.Held;
import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Carries a channel's bytes on a stream. Thread-safe. */
final class WeftCarrier implements Carrier {
    private interface Step {
        /** Returns how many bytes it moved, or the end. */
        long run();
    }

    final Connection connection;

    private final SocketChannel channel;

    /** Keeps the bytes of one blocking write together. */
    private final ReentrantLock writing = new ReentrantLock();

    WeftCarrier(SocketChannel channel, Connection connection) {
        this.channel = channel;
        this.connection = connection;
    }

    @Override
    public int read(ByteBuffer target, int timeoutMillis) throws IOException {
        try {
            if (!channel.isBlocking() || !target.hasRemaining()) {
                return connection.read(target);
            }
            return (int) awaitRead(() -> connection.read(target), Wait.of(timeoutMillis));
        } catch (WeftException fault) {
            throw translate(fault, "Connection reset");
        }
    }

    @Override
    public long read(ByteBuffer[] targets, int first, int count) throws IOException {
        try {
            if (!channel.isBlocking() || !hasRemaining(targets, first, count)) {
                return connection.read(targets, first, count);
            }
            return awaitRead(() -> connection.read(targets, first, count), Wait.ENDLESS);
        } catch (WeftException fault) {
            throw translate(fault, "Connection reset");
        }
    }

    private long awaitRead(Step step, Wait wait) throws IOException {
        try {
            Wait.checkInterrupt();
            long count;
            while ((count = step.run()) == 0) {
                await(true, wait.left("Read"));
            }
            return count;
        } catch (InterruptedException interrupt) {
            throw Wait.closeByInterrupt(channel);
        }
    }

    @Override
    public int available() throws IOException {
        try {
            return connection.readable();
        } catch (WeftException fault) {
            throw translate(fault, "Connection reset");
        }
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        try {
            return channel.isBlocking()
                    ? (int) writeAll(() -> connection.write(source), source::hasRemaining)
                    : connection.write(source);
        } catch (WeftException fault) {
            throw translate(fault, "Broken pipe");
        }
    }

    @Override
    public long write(ByteBuffer[] sources, int first, int count) throws IOException {
        try {
            return channel.isBlocking()
                    ? writeAll(() -> connection.write(sources, first, count), () -> hasRemaining(sources, first, count))
                    : connection.write(sources, first, count);
        } catch (WeftException fault) {
            throw translate(fault, "Broken pipe");
        }
    }

    private long writeAll(Step step, BooleanSupplier hasMore) throws IOException {
        try {
            writing.lockInterruptibly();
            try {
                long written = step.run();
                while (hasMore.getAsBoolean()) {
                    await(false, Wait.ENDLESS.left("Write"));
                    written += step.run();
                }
                return written;
            } finally {
                writing.unlock();
            }
        } catch (InterruptedException interrupt) {
            throw Wait.closeByInterrupt(channel);
        }
    }

    private void await(boolean reads, Duration timeout) throws InterruptedException {
        Held<StreamEndpoint> stream = connection.stream();
        try {
            var unused = reads ? stream.handle.awaitReadable(timeout) : stream.handle.awaitWritable(timeout);
        } catch (WeftException fault) {
            // A move that was refused closes the stream that it waited on.
            if (connection.stream() == stream) {
                throw fault;
            }
        }
    }

    private static boolean hasRemaining(ByteBuffer[] buffers, int first, int count) {
        return Arrays.stream(buffers, first, first + count).anyMatch(ByteBuffer::hasRemaining);
    }

    /** Programs look for the kernel's words. */
    private IOException translate(WeftException fault, String kernelsWords) {
        if (!channel.isOpen() || fault.code() == ErrorCode.INVALID) {
            return new AsynchronousCloseException();
        }
        IOException reset = new SocketException(kernelsWords);
        reset.initCause(fault);
        return reset;
    }

    @Override
    public void shutdownInput() throws IOException {
        shut(StreamEndpoint::shutdownInput);
    }

    @Override
    public void shutdownOutput() throws IOException {
        shut(StreamEndpoint::shutdownOutput);
    }

    private void shut(Consumer<StreamEndpoint> direction) throws IOException {
        try {
            connection.shutdown(direction);
        } catch (WeftException closed) {
            throw new AsynchronousCloseException();
        }
    }

    // For selectors. The outcome of a move comes as OP_CONNECT, which the application never sees.

    @Override
    public Held<StreamEndpoint> weftPart() {
        return connection.stream();
    }

    @Override
    public int weftInterest(int interest) {
        return (interest & ~SelectionKey.OP_CONNECT) | (connection.isMoving() ? SelectionKey.OP_CONNECT : 0);
    }

    @Override
    public int weftReady(int operations) {
        if ((operations & SelectionKey.OP_CONNECT) == 0) {
            return operations;
        }
        Held<StreamEndpoint> ready = connection.stream();
        connection.settle();
        return connection.stream() == ready ? operations & ~SelectionKey.OP_CONNECT : 0;
    }
}
