package io.weft.examples;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Hints;
import java.util.Arrays;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RingAllReduceTest {
    @ParameterizedTest
    @CsvSource({"shm, 4, 300001", "tcp, 3, 300001", "link, 4, 300001", "shm, 5, 3", "shm, 2, 0", "shm, 1, 7"})
    void givesEveryRankTheSums(String provider, int ranks, int length) throws Exception {
        double[][] vectors = new double[ranks][length];
        double[] sums = new double[length];
        for (int rank = 0; rank < ranks; rank++) {
            for (int i = 0; i < length; i++) {
                vectors[rank][i] = (i + 1.0) * (1 << rank);
                sums[i] += vectors[rank][i];
            }
        }

        RingAllReduce.sumOnThreads(Hints.any().withProvider(provider), vectors);

        for (double[] vector : vectors) {
            assertThat(Arrays.mismatch(vector, sums))
                    .as("the first wrong element")
                    .isEqualTo(-1);
        }
    }
}
