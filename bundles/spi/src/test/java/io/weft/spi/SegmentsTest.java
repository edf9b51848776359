package io.weft.spi;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;

class SegmentsTest {
    private static ByteBuffer text(String text) {
        return ByteBuffer.wrap(text.getBytes(StandardCharsets.US_ASCII));
    }

    private static String read(Segments segments) {
        ByteBuffer all = ByteBuffer.allocate(segments.length()).order(ByteOrder.LITTLE_ENDIAN);
        segments.copyTo(0, all, 0, segments.length());
        return new String(all.array(), StandardCharsets.US_ASCII);
    }

    @Test
    void spansBuffersAndSkipsEmptyRanges() {
        Segments segments = new Segments();
        segments.add(text("-ab-"), 1, 2);
        segments.add(text("--"), 1, 0);
        segments.add(text("cde"), 0, 3);
        segments.copyFrom(1, text("12345678"), 0, 8);
        assertThat(read(segments)).isEqualTo("a1234");
    }

    @Test
    void copiesAWordBetweenByteOrdersPastALoweredLimit() {
        ByteBuffer buffer = text("abcdefgh");
        Segments segments = new Segments();
        segments.set(buffer, 0, 8);
        assertThat(read(segments)).isEqualTo("abcdefgh");
        buffer.limit(2);
        assertThat(read(segments)).isEqualTo("abcdefgh");
        assertThat(buffer.limit()).isEqualTo(2);
    }

    @Test
    void aWindowFollowsItsParent() {
        ByteBuffer buffer = text("abcdef");
        Segments parent = new Segments();
        parent.set(buffer, 0, 6);
        Segments window = new Segments();
        window.window(parent, 2, 3);
        parent.detach();
        buffer.put(2, (byte) '!');
        assertThat(read(window)).isEqualTo("cde");
        parent.clear();
        assertThat(window.locate(0, new Span())).isFalse();
    }
}
