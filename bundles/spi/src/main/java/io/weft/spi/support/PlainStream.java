package io.weft.spi.support;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;

/** A socket's bytes as they are. */
record PlainStream(SocketChannel socket) implements ByteStream {
    @Override
    public int read(ByteBuffer target) throws IOException {
        return socket.read(target);
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        return socket.write(source);
    }

    @Override
    public long write(ByteBuffer[] sources) throws IOException {
        return socket.write(sources);
    }

    @Override
    public boolean flush() {
        return true;
    }

    @Override
    public boolean isHandshaking() {
        return false;
    }
}
