package io.weft.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.WeftException;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingTest {
    private static final Setting<Long> SIZE = Setting.size("some.size", "1k", 1, 1L << 32, "A size.");
    private static final Setting<Duration> TIME = Setting.duration("some.time", "1s", "A time.");

    @ParameterizedTest
    @CsvSource({"4096,4096", "64k,65536", "' 64 KiB ',65536", "1.5M,1572864", "2 gb,2147483648"})
    void readsSizesAsPeopleWriteThem(String text, long bytes) {
        assertThat(SIZE.parse(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({"250ms,PT0.25S", "30 S,PT30S", "1.5min,PT90S", "0,PT0S"})
    void readsTimesAsPeopleWriteThem(String text, Duration time) {
        assertThat(TIME.parse(text)).isEqualTo(time);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0", "-1k", "8g", "1.5", "1,5k", "12 bananas", "9999999999999999999t"})
    void aBadSizeNamesItsKeyAndValue(String text) {
        assertThatThrownBy(() -> SIZE.parse(text))
                .isInstanceOf(WeftException.class)
                .hasMessageContaining("some.size cannot be '" + text + "'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"30", "-1s", "100000h", "soon"})
    void aTimeNeedsItsUnitAndASaneSize(String text) {
        assertThatThrownBy(() -> TIME.parse(text)).hasMessageContaining("such as 250ms");
    }
}
