package io.weft.core.handles;

import io.weft.api.ErrorCode;
import io.weft.api.FabricInfo;
import io.weft.api.Failure;
import io.weft.api.Hints;
import io.weft.api.PeerStatus;
import io.weft.core.discovery.Installed;
import io.weft.core.discovery.Survey;
import io.weft.core.layers.ProviderStack;
import io.weft.core.peers.Drain;
import io.weft.core.platform.OpenDomain;
import io.weft.core.platform.Platform;
import io.weft.core.progress.Progress;
import io.weft.core.progress.Until;
import io.weft.core.progress.Waits;
import io.weft.spi.StreamProtocol;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A domain's open handles, and how they and it end. Its public methods are thread-safe, and take the gate. */
final class DomainLife implements OpenDomain, ProviderStack.Owner {
    final ProviderStack stack;
    private final Progress progress;
    private final CoreFabric fabric;
    private final Platform platform;
    private final Runnable whenClosed;
    private final Set<DomainHandle> handles = new LinkedHashSet<>();
    private boolean ended;
    private boolean closed;

    /** Whether it is closed, and stays only for streams that finish in the background. */
    private boolean finishing;

    DomainLife(CoreFabric fabric, Runnable whenClosed) {
        this.fabric = fabric;
        this.whenClosed = whenClosed;
        platform = fabric.platform;
        Hints hints = fabric.info().hints();
        stack = new ProviderStack(
                fabric.chosen, hints, platform.settings(hints), platform.driver, platform.totals, this);
        progress = stack.progress;
    }

    void start(Survey survey) {
        var lowers = survey.lowers(fabric.chosen);
        StreamProtocol protocol = survey.protocol(fabric.chosen);
        progress.run(() -> {
            requireOpen();
            stack.start(lowers, protocol);
            platform.domains.add(this);
        });
    }

    // Under the gate.

    private void requireOpen() {
        if (closed) {
            throw DomainHandle.alreadyClosed(this);
        }
    }

    void requireRunning() {
        requireOpen();
        stack.requireRunning();
    }

    <T extends DomainHandle> T adopt(T handle) {
        handles.add(handle);
        return handle;
    }

    void forget(DomainHandle handle) {
        handles.remove(handle);
        if (finishing && handles.isEmpty()) {
            endClosed();
        }
    }

    /** Fails what is pending and closes the provider's side. The handles stay open, for the application to close. */
    @Override
    public void failed(Failure cause) {
        if (!ended) {
            ended = true;
            stack.refuseWork(cause);
            List.copyOf(handles).forEach(handle -> handle.end(cause));
            stack.close();
        }
    }

    @Override
    public void dropConnections(Failure cause) {
        List.copyOf(handles).forEach(handle -> handle.dropPeers(cause));
    }

    private void endClosed() {
        failed(new Failure(ErrorCode.CLOSED, this + " is closed"));
        platform.domains.remove(this);
    }

    Drain newDrain(Stream<? extends Drain.Target> targets) {
        return new Drain(progress, stack, stack.settings, targets);
    }

    private Drain beginClose(Collection<? extends DomainHandle> closing) {
        closing.forEach(DomainHandle::beginClose);
        return newDrain(closing.stream().flatMap(DomainHandle::drainTargets));
    }

    static @Nullable Failure takeLoss(Stream<? extends DomainHandle> among) {
        return among.map(DomainHandle::takeLoss)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    static void throwIfLost(@Nullable Failure loss) {
        if (loss != null) {
            throw loss.toException();
        }
    }

    private static @Nullable Failure discard(List<? extends DomainHandle> closing) {
        Failure loss = takeLoss(closing.stream());
        closing.forEach(DomainHandle::discard);
        return loss;
    }

    // Outside the gate.

    /** Waits for sends that the application counts as done. The targets are listed under the gate. */
    void drain(Supplier<Stream<? extends Drain.Target>> targets) {
        progress.call(() -> newDrain(targets.get())).await();
    }

    /** Closes handles once their sends are delivered, and throws if some were not. */
    void close(List<? extends DomainHandle> closing) {
        progress.call(() -> beginClose(closing)).await();
        Failure loss = progress.<@Nullable Failure>call(() -> discard(closing));
        platform.driver.settle();
        throwIfLost(loss);
    }

    /** Closes the domain, unless handles are open. */
    void close() {
        progress.run(() -> {
            List<DomainHandle> open =
                    handles.stream().filter(handle -> !handle.isClosed()).toList();
            if (!open.isEmpty()) {
                throw DomainHandle.busy(
                        this,
                        open.stream().filter(handle -> !handle.isImplicit()).toList());
            }
            closed = true;
            finishing = true;
            if (handles.isEmpty()) {
                endClosed();
            }
        });
        whenClosed.run();
    }

    @Nullable
    Failure closeWithChildren() {
        return finishClose(beginClose());
    }

    @Override
    public Drain beginClose() {
        return progress.call(() -> {
            closed = true;
            return beginClose(handles);
        });
    }

    @Override
    public @Nullable Failure finishClose(Drain drain) {
        drain.await();
        Failure loss = progress.<@Nullable Failure>call(() -> {
            // Newest first, since a handle is made after those that it depends on.
            List<DomainHandle> open = new ArrayList<>(handles);
            Collections.reverse(open);
            Failure lost = discard(open);
            endClosed();
            return lost;
        });
        platform.driver.settle();
        whenClosed.run();
        return loss;
    }

    @Override
    public Drain beginParting() {
        return progress.call(() -> {
            handles.forEach(DomainHandle::part);
            // Acknowledgements that wait for an idle poll go out, or a peer would count its sends as lost.
            progress.poll();
            return newDrain(handles.stream().flatMap(DomainHandle::drainTargets));
        });
    }

    @Override
    public @Nullable Failure finishParting(Drain drain) {
        drain.await();
        return progress.<@Nullable Failure>call(() -> takeLoss(handles.stream()));
    }

    @Override
    public FabricInfo info() {
        return fabric.info();
    }

    @Override
    public Object client() {
        return fabric.registry;
    }

    @Override
    public boolean needs(Installed provider) {
        return fabric.chosen.needs(provider);
    }

    @Override
    public void replan(Survey survey) {
        var lowers = survey.lowers(fabric.chosen);
        StreamProtocol protocol = survey.protocol(fabric.chosen);
        unlessEnded(() -> stack.replan(lowers, protocol));
    }

    @Override
    public void settingsChanged() {
        unlessEnded(stack::settingsChanged);
    }

    @Override
    public void refuseWork(Failure cause) {
        unlessEnded(() -> stack.refuseWork(cause));
    }

    private void unlessEnded(Runnable action) {
        progress.runFirst(() -> {
            if (!ended) {
                action.run();
            }
        });
    }

    @Override
    public void drainAndEnd(Failure cause, long deadline) {
        Waits.awaitUninterruptibly(
                new Until(
                        progress,
                        () -> handles.stream()
                                .flatMap(DomainHandle::drainTargets)
                                .allMatch(Drain.Target::isDrained)),
                deadline);
        progress.runFirst(() -> failed(cause));
    }

    @Override
    public List<PeerStatus> peers() {
        return progress.call(
                () -> handles.stream().flatMap(DomainHandle::statuses).toList());
    }

    @Override
    public void settleTotals() {
        progress.run(() -> handles.forEach(DomainHandle::settleTotals));
    }

    @Override
    public String toString() {
        return "domain of " + info().provider();
    }
}
