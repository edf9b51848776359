package io.weft.core;

import io.weft.core.progress.Awaited;
import io.weft.core.progress.Progress;
import java.util.function.BooleanSupplier;

/**
 * A wait for any condition.
 *
 * @param progress the domain whose state it is about
 * @param condition tested under the gate
 */
record Until(Progress progress, BooleanSupplier condition) implements Awaited {
    @Override
    public boolean isOver() {
        return condition.getAsBoolean();
    }
}
