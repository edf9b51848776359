package io.weft.core.handles;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.Handle;
import io.weft.api.PeerStatus;
import io.weft.api.WeftException;
import io.weft.core.layers.ProviderStack;
import io.weft.core.peers.Drain;
import io.weft.core.progress.Progress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the handles of a domain share: its gate, and the rules of closing. Its public methods are thread-safe. */
abstract class DomainHandle implements Handle {
    private static final int NAMED_CHILDREN = 10;

    final CoreDomain domain;
    final ProviderStack stack;
    final Progress progress;
    /** The open handles that depend on this one. */
    final Set<DomainHandle> dependents = new LinkedHashSet<>();

    private final List<DomainHandle> dependencies = new ArrayList<>();

    /** Whether it was made for another handle, and closes with its last dependent. */
    private boolean implicit;

    /** Whether the application is done with it. A stream may still be finishing. */
    private boolean closed;

    private boolean released;

    DomainHandle(CoreDomain domain) {
        this.domain = domain;
        stack = domain.stack;
        progress = stack.progress;
    }

    static WeftException alreadyClosed(Object handle) {
        return new WeftException(ErrorCode.CLOSED, handle + " is closed");
    }

    static WeftException busy(Object parent, Collection<?> children) {
        String named =
                children.stream().limit(NAMED_CHILDREN).map(String::valueOf).collect(Collectors.joining(", "));
        int more = children.size() - NAMED_CHILDREN;
        return new WeftException(
                ErrorCode.BUSY,
                "cannot close " + parent + " while these are open: " + named
                        + (more > 0 ? " and " + more + " more" : ""));
    }

    final <T extends DomainHandle> T dependOn(T other) {
        if (other.dependents.add(this)) {
            dependencies.add(other);
        }
        return other;
    }

    final boolean isImplicit() {
        return implicit;
    }

    final void makeImplicit() {
        implicit = true;
        domain.life.adopt(this);
    }

    final boolean isClosed() {
        return closed;
    }

    final void markClosed() {
        closed = true;
    }

    final void requireOpen() {
        if (closed) {
            throw alreadyClosed(this);
        }
    }

    /** Runs an action on the open handle, under the gate. Not for the data path, since a lambda may allocate. */
    final <T extends @Nullable Object> T whileOpen(Supplier<T> action) {
        return progress.call(() -> {
            requireOpen();
            return action.get();
        });
    }

    final void runWhileOpen(Runnable action) {
        progress.run(() -> {
            requireOpen();
            action.run();
        });
    }

    @Override
    public void close() {
        progress.run(() -> {
            if (!dependents.isEmpty()) {
                throw busy(this, dependents);
            }
            discard();
        });
    }

    /** Closes it under the gate, with no questions asked. */
    final void discard() {
        if (released) {
            return;
        }
        closed = true;
        released = true;
        release();
        domain.life.forget(this);
        for (DomainHandle dependency : dependencies) {
            dependency.dependents.remove(this);
            if (dependency.implicit && dependency.dependents.isEmpty()) {
                dependency.discard();
            }
        }
    }

    /** Frees what it holds. Called once. */
    void release() {}

    /** The domain's provider is going: let go of all that is the provider's. */
    void end(Failure cause) {}

    /** Ends its connections, and stays open. */
    void dropPeers(Failure cause) {}

    /** Takes no more work, as the first step of a close. */
    void beginClose() {}

    /** What must be delivered before it closes. */
    Stream<? extends Drain.Target> drainTargets() {
        return Stream.empty();
    }

    /** A loss of completed sends that the application has not heard of, which it now does. */
    @Nullable
    Failure takeLoss() {
        return null;
    }

    /** The JVM is ending, and the application may never close it. */
    void part() {}

    Stream<PeerStatus> statuses() {
        return Stream.empty();
    }

    /** Adds its peers' traffic to the platform's totals. */
    void settleTotals() {}
}
