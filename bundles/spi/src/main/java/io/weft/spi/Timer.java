package io.weft.spi;

import org.osgi.annotation.versioning.ProviderType;

/** A reusable one-shot timer, accurate to about a millisecond. It allocates nothing. Used under the gate. */
@ProviderType
public interface Timer {
    /** Sets it, in place of any earlier time. With 0, it fires after the poll that is under way, or before the next. */
    void schedule(long delayNanos);

    boolean isScheduled();

    void cancel();
}
