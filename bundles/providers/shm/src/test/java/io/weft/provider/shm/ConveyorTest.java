package io.weft.provider.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.spi.Segments;
import java.nio.ByteBuffer;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ConveyorTest {
    private static final int LENGTH = 20 * Conveyor.CHUNK + 5;

    private final ByteBuffer shared = ByteBuffer.allocateDirect(Conveyor.SIZE);
    private final Conveyor.Loader loader = new Conveyor.Loader(shared);
    private final Conveyor.Unloader unloader = new Conveyor.Unloader(shared);
    private final ByteBuffer target = ByteBuffer.allocate(LENGTH);

    private static Segments whole(ByteBuffer buffer) {
        var segments = new Segments();
        segments.set(buffer, 0, buffer.capacity());
        return segments;
    }

    private ByteBuffer offer(int id) {
        ByteBuffer source = ByteBuffer.allocate(LENGTH);
        new Random(id).nextBytes(source.array());
        loader.offer(id, whole(source));
        return source;
    }

    /** The sender runs as far ahead as it may. */
    private void convey(int end) {
        for (int done = 0; done < end; ) {
            loader.load();
            loader.load();
            int bytes = unloader.unload(whole(target), end);
            assertThat(bytes).isPositive();
            done += bytes;
        }
    }

    @Test
    void aMessageLongerThanTheSlotsArrivesWhole() {
        ByteBuffer source = offer(3);
        unloader.request(3);
        convey(LENGTH);
        assertThat(target.mismatch(source)).isEqualTo(-1);
    }

    @Test
    void nothingIsWrittenPastWhatTheReceiverStillLacks() {
        ByteBuffer source = offer(3);
        unloader.request(3);
        convey(Conveyor.CHUNK + 7);
        assertThat(target.slice(0, Conveyor.CHUNK + 7)).isEqualTo(source.slice(0, Conveyor.CHUNK + 7));
        assertThat(target.slice(Conveyor.CHUNK + 7, 100)).isEqualTo(ByteBuffer.allocate(100));
    }

    @Test
    void chunksLeftFromOneMessageAreNotTakenForTheNext() {
        offer(0);
        ByteBuffer second = offer(1);
        unloader.request(0);
        assertThat(loader.load()).isPositive();
        unloader.finish();
        unloader.request(1);
        assertThat(unloader.unload(whole(target), LENGTH)).isZero();
        convey(LENGTH);
        assertThat(target.mismatch(second)).isEqualTo(-1);
    }

    @Test
    void aSenderLoadsOnlyWhatItStillOffersAndIsAskedFor() {
        offer(0);
        offer(1);
        assertThat(loader.load()).isZero();
        loader.withdraw(0);
        for (int id : new int[] {0, 2, 4095}) {
            unloader.request(id);
            assertThat(loader.load()).isZero();
        }
        unloader.request(1);
        unloader.finish();
        assertThat(loader.load()).isZero();
    }
}
