package io.weft.core.layers;

import io.weft.api.Failure;
import io.weft.api.Hints;
import io.weft.core.discovery.Candidate;
import io.weft.core.discovery.Installed;
import io.weft.core.memory.Allocations;
import io.weft.core.memory.Regions;
import io.weft.core.multiplex.Multiplexer;
import io.weft.core.peers.Inlet;
import io.weft.core.peers.Totals;
import io.weft.core.progress.Driver;
import io.weft.core.progress.Progress;
import io.weft.core.stream.StreamState;
import io.weft.spi.Offer;
import io.weft.spi.RegionBinding;
import io.weft.spi.Settings;
import io.weft.spi.StreamProtocol;
import io.weft.spi.Timer;
import io.weft.spi.TransportDomain;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A domain's providers, with the memory and the progress that they share. Used under the gate. */
public final class ProviderStack implements StreamState.Host {
    /** Whoever has handles open on it. */
    public interface Owner {
        /** The top provider has broken. End all that is open on it, and then the stack. */
        void failed(Failure cause);

        void dropConnections(Failure cause);
    }

    public final Progress progress;
    public final Settings settings;
    public final Allocations allocations;
    public final Regions regions;
    public final Inlet.HeldBack heldBack;
    final Hints hints;
    final Driver driver;
    final Owner owner;
    private final Totals totals;
    private final Layer top;
    private final Candidate chosen;
    private Map<Installed, Map<Installed, List<Offer>>> plan = Map.of();
    private @Nullable Multiplexer multiplexer;
    private @Nullable Failure stopped;

    public ProviderStack(Candidate chosen, Hints hints, Settings settings, Driver driver, Totals totals, Owner owner) {
        this.hints = hints;
        this.settings = settings;
        this.driver = driver;
        this.totals = totals;
        this.owner = owner;
        progress = new Progress(driver);
        this.chosen = chosen;
        top = new Layer(this, chosen.opened());
        regions =
                new Regions(this, region -> this.<@Nullable RegionBinding>open(provider -> provider.register(region)));
        allocations = new Allocations(settings, regions, top::allocationClosing);
        heldBack = new Inlet.HeldBack(this);
    }

    /** The plan says which providers each layer may use. */
    public void start(Map<Installed, Map<Installed, List<Offer>>> lowers, @Nullable StreamProtocol protocol) {
        if (chosen.multiplexes() && protocol == null) {
            throw chosen.provider().stopped().toException();
        }
        plan = lowers;
        top.open();
        if (protocol != null) {
            multiplexer =
                    top.call(lower -> new Multiplexer(lower, protocol, this, allocations, settings, owner::failed));
        }
    }

    public void replan(Map<Installed, Map<Installed, List<Offer>>> lowers, @Nullable StreamProtocol protocol) {
        plan = lowers;
        top.followPlan();
        tellMultiplexer(streams -> streams.use(protocol));
    }

    /** What holds its streams, if they share sessions; otherwise null. */
    public @Nullable Multiplexer multiplexer() {
        return multiplexer;
    }

    private void tellMultiplexer(Consumer<Multiplexer> news) {
        Multiplexer streams = multiplexer;
        if (streams != null) {
            quietly(() -> news.accept(streams));
        }
    }

    Map<Installed, List<Offer>> lowersOf(Installed user) {
        return plan.getOrDefault(user, Map.of());
    }

    public void settingsChanged() {
        top.settingsChanged();
        tellMultiplexer(Multiplexer::settingsChanged);
    }

    public void refuseWork(Failure cause) {
        stopped = stopped == null ? cause : stopped;
    }

    public void requireRunning() {
        if (stopped != null) {
            throw stopped.toException();
        }
    }

    public void close() {
        tellMultiplexer(Multiplexer::close);
        multiplexer = null;
        top.close();
        regions.lateCopies.close();
        plan = Map.of();
    }

    /** As {@link #call}, for a call of the top provider's domain. */
    public <T extends @Nullable Object> T open(Function<TransportDomain, T> opener) {
        return top.call(domain -> opener.apply(multiplexer != null ? multiplexer : domain));
    }

    @Override
    public <T extends @Nullable Object> T call(Supplier<T> call) {
        return top.call(any -> call.get());
    }

    @Override
    public Timer timer(Runnable action) {
        return top.timer(action);
    }

    @Override
    public void quietly(Runnable call) {
        top.quietly(call);
    }

    @Override
    public Failure blame(Throwable fault) {
        return top.blame(fault);
    }

    @Override
    public Progress progress() {
        return progress;
    }

    @Override
    public Allocations allocations() {
        return allocations;
    }

    @Override
    public Totals totals() {
        return totals;
    }

    @Override
    public @Nullable Failure stopped() {
        return stopped;
    }
}
