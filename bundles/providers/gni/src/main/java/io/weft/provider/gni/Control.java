package io.weft.provider.gni;

import io.weft.spi.Outbound;
import java.nio.ByteBuffer;

/** A frame of the provider's own, which is used again once it has left. */
final class Control extends Outbound {
    /** The dialler's first frame. Its payload is the connection data, and it has the ranges of a {@link Probe}. */
    static final int HELLO = 16;
    /** The answer that brings the channel up, of the same form. */
    static final int WELCOME = 17;
    /** The application's refusal, with its data. */
    static final int REJECT = 18;
    /** Asks for the region whose key is in its only range. */
    static final int LOOKUP = 19;
    /** The answer: see {@link RemoteRegion}. */
    static final int REGION = 20;

    /** Whether it still waits for a credit. */
    boolean waiting;

    Control(int kind) {
        this.kind = kind;
    }

    Control carrying(byte[] bytes) {
        length = bytes.length;
        payload.set(ByteBuffer.wrap(bytes), 0, length);
        return this;
    }

    @Override
    public void complete() {
        waiting = false;
    }
}
