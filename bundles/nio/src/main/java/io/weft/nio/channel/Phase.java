package io.weft.nio.channel;

import io.weft.api.Waitable;
import io.weft.nio.reach.Held;
import java.nio.channels.SelectableChannel;
import org.jspecify.annotations.Nullable;

/** What a selector watches for a channel in its present state: a part in the kernel, one in Weft, or both. Thread-safe. */
interface Phase {
    Phase UNCONNECTED = new Phase() {};

    default @Nullable SelectableChannel kernelPart() {
        return null;
    }

    default @Nullable Held<? extends Waitable> weftPart() {
        return null;
    }

    /** Which operations of the part in Weft matter, given the application's interest. */
    default int weftInterest(int interest) {
        return interest;
    }

    /** The part in Weft is ready. Returns what the channel is then ready for. */
    default int weftReady(int operations) {
        return operations;
    }

    /** What it is ready for, whatever its parts say. */
    default int standing() {
        return 0;
    }
}
