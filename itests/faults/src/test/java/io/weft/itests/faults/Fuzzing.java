package io.weft.itests.faults;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.api.Address;
import io.weft.api.AtomicOp;
import io.weft.api.Datatype;
import io.weft.api.Operation;
import io.weft.spi.Header;
import io.weft.spi.support.HeaderCodec;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** What the fuzzers share. Stateless. */
public final class Fuzzing {
    private static final long[] LIKELY = {
        0, 1, 2, 3, 8, 10, 100, 8193, 16_385, 20_000, 65_536, 300_000, -1, Integer.MAX_VALUE, 1L << 62
    };

    private Fuzzing() {}

    /** Mostly a number that means something to the {@link Victim}, so that inputs get past the first checks. */
    public static long number(FuzzedDataProvider data) {
        int choice = data.consumeInt(0, LIKELY.length);
        return choice < LIKELY.length ? LIKELY[choice] : data.consumeLong();
    }

    /** Overwrites bytes for as long as the input asks for it. */
    public static byte[] damage(FuzzedDataProvider data, byte[] bytes) {
        while (bytes.length > 0 && data.consumeInt(0, 7) == 7) {
            bytes[data.consumeInt(0, Math.min(bytes.length, 256) - 1)] = data.consumeByte();
        }
        return bytes;
    }

    /** A frame of the protocol that shm and link share, with its bytes if they are within the eager limit. */
    public static byte[] exchangeFrame(FuzzedDataProvider data, int eagerLimit) {
        Header header = new Header();
        header.kind = data.consumeInt(0, 10);
        header.flags = data.consumeInt(0, 31);
        header.length = (int) number(data);
        header.id = (int) number(data);
        header.tag = number(data);
        header.data = number(data);
        header.atomicOp = data.pickValue(AtomicOp.values());
        header.datatype = data.pickValue(Datatype.values());
        for (int ranges = data.consumeInt(0, Operation.MAX_REMOTE_SEGMENTS); ranges > 0; ranges--) {
            header.addRemote(
                    number(data),
                    data.consumeBoolean() ? (int) number(data) : header.length,
                    Victim.KEY ^ number(data));
        }
        int inline = header.length >= 0 && header.length <= eagerLimit ? header.length : 0;
        ByteBuffer frame =
                ByteBuffer.allocate(HeaderCodec.size(header) + inline).order(ByteOrder.LITTLE_ENDIAN);
        HeaderCodec.write(header, frame, 0);
        return damage(data, frame.array());
    }

    public static Socket dial(Address address) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), address.port());
        socket.setSoTimeout((int) Station.PATIENCE.toMillis());
        socket.setTcpNoDelay(true);
        return socket;
    }

    /** Writes the last bytes, and waits until the endpoint has closed its end too. */
    public static void finish(Socket socket, byte[] last) throws IOException {
        try {
            socket.getOutputStream().write(last);
            socket.shutdownOutput();
            socket.getInputStream().transferTo(OutputStream.nullOutputStream());
        } catch (SocketException dropped) {
            // The endpoint may hang up at the first bad byte.
        }
    }
}
