package io.weft.itests.faults;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import java.io.ByteArrayOutputStream;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Plays a damaged connection message, or a good one and then frames, to a tcp endpoint. */
public final class TcpFuzzer {
    private static final int MOST_FRAMES = 8;
    private static final int LONGEST_PAYLOAD = 20_000;

    private TcpFuzzer() {}

    public static void fuzzerTestOneInput(FuzzedDataProvider data) throws Exception {
        try (Victim victim = new Victim(Station.hints("tcp"));
                Socket socket = Fuzzing.dial(victim.address())) {
            byte[] greeting = ByteBuffer.allocate(40)
                    .put(new byte[] {3, 0, 0, 8})
                    .put(24, (byte) 1)
                    .put(32, (byte) data.consumeInt(0, 1))
                    .putShort(34, (short) socket.getLocalPort())
                    .array();
            if (data.consumeInt(0, 7) == 7) {
                socket.getOutputStream().write(Fuzzing.damage(data, greeting));
                Fuzzing.finish(socket, data.consumeRemainingAsBytes());
                return;
            }
            socket.getOutputStream().write(greeting);
            victim.engage();
            ByteArrayOutputStream frames = new ByteArrayOutputStream();
            for (int count = 0; count < MOST_FRAMES && data.remainingBytes() > 0; count++) {
                frames.write(Fuzzing.damage(data, frame(data)));
            }
            victim.receiveAnything(MOST_FRAMES);
            Fuzzing.finish(socket, frames.toByteArray());
            victim.awaitDeparture();
        }
    }

    private static byte[] frame(FuzzedDataProvider data) {
        int words = data.consumeInt(0, 7);
        int headerSize = 16 + Long.BYTES * words;
        int size = headerSize + (int) Math.min(Fuzzing.number(data) & Integer.MAX_VALUE, LONGEST_PAYLOAD);
        ByteBuffer frame = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
        frame.put((byte) 3).put((byte) data.consumeInt(0, 9)).putShort((short) data.consumeInt(0, 255));
        frame.put((byte) data.consumeInt(0, 3))
                .put((byte) (words / 3))
                .put((byte) headerSize)
                .put((byte) 0)
                .putLong(size);
        for (int word = 0; word < words; word++) {
            frame.putLong(Fuzzing.number(data));
        }
        return frame.array();
    }
}
