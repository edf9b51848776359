package io.weft.itests.outside;

import io.weft.itests.swap.Setup;

/** The providers that these tests swap. */
final class Setups {
    static final Setup SHM = Setup.of("io.weft.provider.shm", "shm");
    /** A rail with a native fragment. */
    static final Setup PASSTHROUGH =
            Setup.of("io.weft.itests.passthrough", "passthrough").withBundles("io.weft.provider.shm");

    private Setups() {}
}
