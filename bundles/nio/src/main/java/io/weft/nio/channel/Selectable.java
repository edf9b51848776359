package io.weft.nio.channel;

import java.io.IOException;

/** A channel, as a selector knows it. Thread-safe. */
interface Selectable {
    Phase phase();

    /** It has a new key, which it refreshes whenever the phase or an answer of the phase changes. */
    void joined(WeftKey key) throws IOException;

    /** The key is gone, and the channel no longer knows of it. */
    void left(WeftKey key) throws IOException;
}
