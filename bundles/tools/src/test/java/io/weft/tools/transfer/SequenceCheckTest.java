package io.weft.tools.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SequenceCheckTest {
    @ParameterizedTest
    @CsvSource({"0 1 2 3, 0, 0, 0", "0 3, 2, 0, 0", "0 1 1 2 0, 0, 2, 0", "0 2 1 3, 0, 0, 1", "3 1 1, 2, 1, 1"})
    void tellsLossFromDuplicationAndReordering(String arrivals, long lost, long duplicated, long reordered) {
        var check = new SequenceCheck();
        long refused = Stream.of(arrivals.split(" "))
                .filter(number -> !check.arrived(Integer.parseInt(number)))
                .count();

        assertThat(List.of(check.lost(), check.duplicated(), check.reordered()))
                .containsExactly(lost, duplicated, reordered);
        assertThat(refused).isEqualTo(duplicated);
    }

    @Test
    void refusesAJumpThatWouldFillTheMemory() {
        assertThatThrownBy(() -> new SequenceCheck().arrived(Integer.MAX_VALUE)).hasMessageContaining("missing");
    }
}
