package io.weft.nio.channel;

import io.weft.api.FabricRegistry;
import io.weft.api.Waitable;
import io.weft.api.stream.StreamSelector;
import io.weft.nio.reach.Held;
import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;

/** The selectors behind one of Weft's: the JDK's, in which it sleeps, and those for streams. Used by the selecting thread. */
final class Parts {
    /** While streams keep it busy and the kernel has nothing, it spares a system call for so long. */
    private static final long KERNEL_NANOS = 20_000;

    /** Each registry has a selector of its own. There is a second one after core was replaced, or with a second provider. */
    private static final class Streams {
        final FabricRegistry registry;
        final StreamSelector<WeftKey> selector;
        int keys;

        Streams(FabricRegistry registry) {
            this.registry = registry;
            selector = registry.openStreamSelector();
        }
    }

    private final List<Streams> streams = new ArrayList<>();
    private final Selector kernel;
    private final ObjIntConsumer<WeftKey> weftReady;
    private final Consumer<SelectionKey> kernelReady;

    private int kernelKeys;
    private boolean hasCancelled;
    private boolean kernelBusy;
    private long kernelPolled = System.nanoTime();

    Parts(Selector kernel, ObjIntConsumer<WeftKey> weftReady, ObjIntConsumer<WeftKey> ready) {
        this.kernel = kernel;
        this.weftReady = weftReady;
        kernelReady = inner -> {
            try {
                ready.accept((WeftKey) inner.attachment(), inner.readyOps());
            } catch (CancelledKeyException closedMeanwhile) {
                // So is its key here.
            }
        };
    }

    SelectionKey watch(SelectableChannel part, int interest, WeftKey key) throws ClosedChannelException {
        SelectionKey inner = part.register(kernel, interest, key);
        kernelKeys++;
        kernelBusy = true;
        return inner;
    }

    StreamSelector.Key watch(Held<? extends Waitable> part, WeftKey key) {
        Streams own = streamsOf(part);
        own.keys++;
        return own.selector.register(part.handle, key);
    }

    private Streams streamsOf(Held<?> part) {
        for (Streams known : streams) {
            if (known.registry == part.registry) {
                return known;
            }
        }
        for (Streams unused : streams.stream().filter(one -> one.keys == 0).toList()) {
            streams.remove(unused);
            unused.selector.close();
        }
        Streams added = new Streams(part.registry);
        streams.add(added);
        return added;
    }

    void weftKeyCancelled(Held<?> part) {
        streamsOf(part).keys--;
    }

    void kernelKeyCancelled() {
        kernelKeys--;
        hasCancelled = true;
    }

    /** Has the JDK free the descriptors of closed channels. Whatever is ready is found again. */
    void flushCancelled() throws IOException {
        if (hasCancelled) {
            hasCancelled = false;
            kernel.selectNow(any -> {});
        }
    }

    void pollStreams() {
        for (int i = 0; i < streams.size(); i++) {
            streams.get(i).selector.selectNow(weftReady);
        }
    }

    void pollKernel(boolean always) throws IOException {
        if (kernelKeys > 0 && (always || kernelBusy || System.nanoTime() - kernelPolled > KERNEL_NANOS)) {
            kernelBusy = kernel.selectNow(kernelReady) > 0;
            kernelPolled = System.nanoTime();
        }
    }

    /** Whether it may sleep. A stream that becomes ready then ends the sleep. */
    boolean trySleep() {
        for (int i = 0; i < streams.size(); i++) {
            if (!streams.get(i).selector.trySleepIn(kernel)) {
                return false;
            }
        }
        return true;
    }

    /** A timeout of 0 is none. */
    void sleep(long millis) throws IOException {
        kernelBusy = kernel.select(kernelReady, millis) > 0;
    }

    /** From any thread. */
    void wake() {
        kernel.wakeup();
    }

    void close() throws IOException {
        streams.forEach(one -> one.selector.close());
        kernel.close();
    }
}
