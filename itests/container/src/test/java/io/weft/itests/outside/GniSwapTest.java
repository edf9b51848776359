package io.weft.itests.outside;

import io.weft.itests.swap.Setup;
import io.weft.itests.swap.Swaps;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** As link's only rail, gni and its fragment are replaced under traffic with nothing lost or left behind. */
@Timeout(600)
class GniSwapTest {
    private static final Setup GNI = Setup.of("io.weft.provider.gni", "gni");

    @Test
    void tenTimes() throws Exception {
        Swaps.run(GNI, 10);
    }

    @Tag("full")
    @Test
    void aHundredTimes() throws Exception {
        Swaps.run(GNI, 100);
    }
}
