package io.weft.provider.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Address;
import io.weft.nativeaccess.Libc;
import io.weft.nativeaccess.MemoryFile;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;

/** Dials an shm endpoint, and then writes whatever it likes in the ring. Not thread-safe. */
final class RawShmPeer implements AutoCloseable {
    final Segment segment;
    private final SocketChannel socket;
    private long firstWord;
    private int tail;

    RawShmPeer(Address listener) throws IOException {
        SocketFolder folder = new SocketFolder(Path.of("/dev/shm", "weft-" + Libc.geteuid()));
        socket = SocketChannel.open(UnixDomainSocketAddress.of(folder.socket(listener)));
        try (MemoryFile file = Segment.create(Segment.SMALLEST_RING)) {
            segment = Segment.map(file, true);
            Greeting.write(socket, Greeting.Kind.DIAL, SocketFolder.newAddress(), file, new byte[0]);
            Greeting answer = new Greeting();
            while (!answer.read(socket)) {
                // The socket blocks until there is more.
            }
            assertThat(answer.kind()).isEqualTo(Greeting.Kind.ACCEPT);
        }
    }

    /** A record whose first word is true to its body. */
    static byte[] record(int type, int flags, byte[] body) {
        int length = Records.BODY + body.length;
        return ByteBuffer.allocate(length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(Records.word(type, flags, length))
                .put(body)
                .array();
    }

    /** Adds a record if it fits. The reader sees none until {@link #publish}. */
    void append(byte[] record) {
        if (Records.padded(record.length) <= segment.outgoing.capacity() - tail) {
            int held = tail == 0 ? Records.BODY : 0;
            firstWord = tail == 0
                    ? ByteBuffer.wrap(record).order(ByteOrder.LITTLE_ENDIAN).getLong()
                    : firstWord;
            segment.outgoing.put(tail + held, record, held, record.length - held);
            tail += Records.padded(record.length);
        }
    }

    void publish() throws IOException {
        Segment.WORDS.setVolatile(segment.outgoing, 0, firstWord);
        try {
            socket.write(ByteBuffer.allocate(1));
        } catch (IOException dropped) {
            // An endpoint that was awake has read the ring already.
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
        segment.unmap();
    }
}
