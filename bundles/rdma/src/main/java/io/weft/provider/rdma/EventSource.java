package io.weft.provider.rdma;

import io.weft.api.WeftException;
import io.weft.ibverbs.VerbsLibrary;
import io.weft.nativeaccess.Readiness;
import io.weft.spi.DomainContext;
import io.weft.spi.Source;
import io.weft.spi.Watch;
import java.util.function.BooleanSupplier;

/** A native descriptor that is read until it is empty whenever it becomes readable. */
final class EventSource implements Source {
    private static final int EVENTS_PER_POLL = 64;

    private final BooleanSupplier takeOne;
    private final Watch watch;
    private final Readiness readiness;
    private boolean closed;

    /** {@code takeOne} handles an event, or returns false if there is none. */
    EventSource(DomainContext context, int descriptor, BooleanSupplier takeOne) {
        this.takeOne = takeOne;
        watch = context.watch(this, Cost.RARE, null);
        try {
            readiness = Readiness.of(VerbsLibrary.nonBlocking(descriptor), watch::signal);
        } catch (WeftException fault) {
            watch.close();
            throw fault;
        }
    }

    @Override
    public int poll() {
        int events = 0;
        while (events < EVENTS_PER_POLL && !closed && takeOne.getAsBoolean()) {
            events++;
        }
        return events;
    }

    @Override
    public boolean arm() {
        readiness.arm();
        return true;
    }

    void close() {
        closed = true;
        readiness.close();
        watch.close();
    }
}
