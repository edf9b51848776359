package io.weft.provider.rstream;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.stream.StreamEndpoint;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** One end of a connection that never blocks, so that one script can drive rstream and kernel TCP. */
interface Duplex {
    long write(ByteBuffer[] sources) throws IOException;

    long read(ByteBuffer[] targets) throws IOException;

    void shutdownOutput() throws IOException;

    void close() throws IOException;

    /** Gives the connection a moment. */
    void idle() throws InterruptedException;

    record Kernel(SocketChannel socket) implements Duplex {
        @Override
        public long write(ByteBuffer[] sources) throws IOException {
            return socket.write(sources);
        }

        @Override
        public long read(ByteBuffer[] targets) throws IOException {
            return socket.read(targets);
        }

        @Override
        public void shutdownOutput() throws IOException {
            socket.shutdownOutput();
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }

        @Override
        public void idle() {
            LockSupport.parkNanos(20_000);
        }
    }

    /** A lone buffer goes by the calls that take one, and every such read must agree with a peek before it. */
    record Rstream(StreamEndpoint stream) implements Duplex {
        @Override
        public long write(ByteBuffer[] sources) {
            if (sources.length > 1) {
                return stream.write(sources, 0, sources.length);
            }
            ByteBuffer source = sources[0];
            int count = stream.write(source, source.position(), source.remaining());
            source.position(source.position() + count);
            return count;
        }

        @Override
        public long read(ByteBuffer[] targets) {
            if (targets.length > 1) {
                return stream.read(targets, 0, targets.length);
            }
            ByteBuffer target = targets[0];
            ByteBuffer peeked = ByteBuffer.allocate(Math.min(target.remaining(), 4096));
            int seen = Math.max(0, stream.peek(peeked, 0, peeked.capacity()));
            int count = stream.read(target, target.position(), target.remaining());
            if (seen > 0) {
                assertThat(count).isGreaterThanOrEqualTo(seen);
                assertThat(target.slice(target.position(), seen)).isEqualTo(peeked.limit(seen));
            }
            target.position(target.position() + Math.max(0, count));
            return count;
        }

        @Override
        public void shutdownOutput() {
            stream.shutdownOutput();
        }

        @Override
        public void close() {
            stream.close();
        }

        @Override
        public void idle() throws InterruptedException {
            stream.awaitReadable(Duration.ofNanos(50_000));
        }
    }
}
