package io.weft.nio.channel;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SocketChannel;

/** Carries a channel's bytes on the JDK's channel that it wraps. Thread-safe. */
final class KernelCarrier implements Carrier {
    private final SocketChannel channel;
    private final SocketChannel kernel;

    KernelCarrier(SocketChannel channel, SocketChannel kernel) {
        this.channel = channel;
        this.kernel = kernel;
    }

    /** An interrupt closes the kernel's channel, and so must close the one around it. */
    private ClosedChannelException closedWithKernel(ClosedChannelException closed) throws IOException {
        if (!kernel.isOpen()) {
            channel.close();
        }
        return closed;
    }

    @Override
    public int read(ByteBuffer target, int timeoutMillis) throws IOException {
        try {
            if (timeoutMillis == 0) {
                return kernel.read(target);
            }
            kernel.socket().setSoTimeout(timeoutMillis);
            return kernel.socket()
                    .getInputStream()
                    .read(target.array(), target.arrayOffset() + target.position(), target.remaining());
        } catch (ClosedChannelException closed) {
            throw closedWithKernel(closed);
        }
    }

    @Override
    public long read(ByteBuffer[] targets, int first, int count) throws IOException {
        try {
            return kernel.read(targets, first, count);
        } catch (ClosedChannelException closed) {
            throw closedWithKernel(closed);
        }
    }

    @Override
    public int available() throws IOException {
        return kernel.socket().getInputStream().available();
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        try {
            return kernel.write(source);
        } catch (ClosedChannelException closed) {
            throw closedWithKernel(closed);
        }
    }

    @Override
    public long write(ByteBuffer[] sources, int first, int count) throws IOException {
        try {
            return kernel.write(sources, first, count);
        } catch (ClosedChannelException closed) {
            throw closedWithKernel(closed);
        }
    }

    @Override
    public void shutdownInput() throws IOException {
        kernel.shutdownInput();
    }

    @Override
    public void shutdownOutput() throws IOException {
        kernel.shutdownOutput();
    }

    @Override
    public SelectableChannel kernelPart() {
        return kernel;
    }
}
