package io.weft.tools.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TextTest {
    @ParameterizedTest
    @CsvSource({"0, 0", "8, 8", "8B, 8", "64k, 65536", "' 64 KiB ', 65536", "1MB, 1048576", "1g, 1073741824"})
    void readsSizesAsPeopleWriteThem(String text, int bytes) {
        assertThat(Text.parseSize(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-1", "k", "8 bits", "2g", "9999999999g", "2147483648"})
    void refusesOtherSizes(String text) {
        assertThatThrownBy(() -> Text.parseSize(text)).hasMessageContaining("size");
    }

    @Test
    void writesJsonAsOneLineOfAscii() {
        Json json = new Json()
                .put("text", "\"é\\\n")
                .put("none", null)
                .put("rate", 1e7, 2)
                .put("list", List.of(new Json().put("yes", true), 1));

        assertThat(json)
                .hasToString("{\"text\":\"\\\"\\u00e9\\\\\\u000a\",\"none\":null,\"rate\":10000000,"
                        + "\"list\":[{\"yes\":true},1]}");
    }
}
