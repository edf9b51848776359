package io.weft.itests.outside;

import io.weft.itests.swap.GapBenchmark;
import org.junit.jupiter.api.Test;

/** Not run unless named: {@code itests/run itests/container SwapGapBenchmark}. */
class SwapGapBenchmark {
    private static final int SWAPS = Integer.getInteger("swaps", 300);

    @Test
    void withAnotherRailReady() throws Exception {
        GapBenchmark.run("shm, with tcp as second rail", Setups.SHM.withTcpFallback(), SWAPS);
    }

    @Test
    void withNoOtherRail() throws Exception {
        GapBenchmark.run("shm alone", Setups.SHM, SWAPS);
    }
}
