package io.weft.provider.gni;

import io.weft.api.gni.GniValue;
import org.junit.jupiter.api.AfterEach;

/** Tests between two domains of this process, which reach each other as those of two processes do. */
abstract class TwoSides {
    final Side near = new Side();
    final Side far = new Side();

    <T> void setOnBoth(GniValue<T> value, T to) {
        near.ops.set(value, to);
        far.ops.set(value, to);
    }

    @AfterEach
    void close() {
        near.close();
        far.close();
    }
}
