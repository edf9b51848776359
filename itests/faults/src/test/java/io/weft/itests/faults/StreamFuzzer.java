package io.weft.itests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.weft.api.Access;
import io.weft.api.Domain;
import io.weft.api.Endpoint;
import io.weft.api.EndpointOptions;
import io.weft.api.EndpointType;
import io.weft.api.ErrorCode;
import io.weft.api.Event;
import io.weft.api.MemoryRegion;
import io.weft.api.RegionOptions;
import io.weft.api.Weft;
import io.weft.api.WeftException;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamListener;
import io.weft.api.stream.StreamOptions;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Plays a greeting, notices and writes to a stream, which must give no more bytes than were announced, and then end. */
public final class StreamFuzzer {
    private static final int RING = 4096;
    private static final int NOTICE_SIZE = 12;

    private StreamFuzzer() {}

    public static void fuzzerTestOneInput(FuzzedDataProvider data) throws InterruptedException {
        byte[] greeting = ByteBuffer.allocate(24)
                .putLong(0)
                .putLong(1)
                .putInt(RING)
                .putChar((char) 4)
                .put((byte) 3)
                .array();
        try (Domain streams =
                        Weft.registry().openDomain(Station.hints("rstream:tcp").withSetting("close.linger", "1ms"));
                Domain plain = Weft.registry().openDomain(Station.hints("tcp").withType(EndpointType.CONNECTED));
                MemoryRegion ring = plain.register(
                        ByteBuffer.allocate(RING),
                        0,
                        RING,
                        RegionOptions.allowing(Access.REMOTE_WRITE).withKey(1));
                StreamListener listener =
                        streams.listenForStreams(StreamOptions.defaults().withReceiveBufferSize(RING), 1);
                Endpoint liar =
                        plain.connect(listener.address(), Fuzzing.damage(data, greeting), EndpointOptions.defaults())) {
            Event answer = liar.events().poll(Station.PATIENCE);
            assertThat(answer).isNotNull();
            if (answer instanceof Event.Connected connected) {
                assertThat(listener.await(Station.PATIENCE)).isTrue();
                try (StreamEndpoint victim = listener.accept()) {
                    victim.write(ByteBuffer.allocate(100), 0, 100);
                    long announced = play(data, liar, ByteBuffer.wrap(connected.data()));
                    liar.shutdown();
                    assertThat(readToEnd(victim)).isLessThanOrEqualTo(announced);
                }
            }
        }
    }

    /** Returns how many bytes the notices announced. */
    private static long play(FuzzedDataProvider data, Endpoint liar, ByteBuffer theirGreeting) {
        long announced = 0;
        for (int count = 0; count < 16 && data.remainingBytes() > 0; count++) {
            int written = data.consumeBoolean() ? data.consumeInt(0, 300) : (int) Fuzzing.number(data);
            boolean inline = data.consumeBoolean();
            int size = Math.floorMod(written, 2 * RING);
            if (!inline && size > 0) {
                long address = theirGreeting.getLong(0) + announced % RING;
                liar.write(
                        ByteBuffer.allocate(size),
                        0,
                        size,
                        Endpoint.ANY_PEER,
                        address,
                        theirGreeting.getLong(Long.BYTES),
                        0);
            }
            ByteBuffer notice =
                    ByteBuffer.allocate(NOTICE_SIZE + (inline ? size : 0)).order(ByteOrder.LITTLE_ENDIAN);
            notice.putInt(written);
            if (data.consumeInt(0, 3) == 3) {
                notice.putInt((int) Fuzzing.number(data))
                        .putChar((char) data.consumeInt(0, 2))
                        .putChar((char) data.consumeInt(0, 4));
            }
            Fuzzing.damage(data, notice.array());
            liar.send(notice, 0, notice.capacity(), Endpoint.ANY_PEER, 0);
            announced += Integer.toUnsignedLong(notice.getInt(0));
        }
        return announced;
    }

    private static long readToEnd(StreamEndpoint victim) throws InterruptedException {
        long total = 0;
        try {
            for (int count = 0; count != StreamEndpoint.END; count = victim.read(ByteBuffer.allocate(RING), 0, RING)) {
                total += count;
                assertThat(victim.awaitReadable(Station.PATIENCE)).isTrue();
            }
        } catch (WeftException cutShort) {
            assertThat(cutShort.code()).isIn(ErrorCode.PROTOCOL, ErrorCode.DISCONNECTED);
        }
        return total;
    }
}
