package io.weft.tools.check;

import io.weft.api.Address;
import io.weft.api.Capability;
import io.weft.api.Hints;
import io.weft.api.Route;
import io.weft.kit.trials.Noise;
import io.weft.kit.trials.Trials;
import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.FabricOptions;
import io.weft.tools.support.MessageConversation;
import io.weft.tools.support.Note;
import io.weft.tools.support.PeerProcess;
import io.weft.tools.support.Subcommand;
import io.weft.tools.support.Text;
import io.weft.tools.swap.ProviderBundles;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Tries a provider's reliable-datagram endpoints between two processes, and reports. */
@Command(
        name = "check",
        description = "Try a provider on this hardware, and print a report.",
        footer = {
            "  weft check -p mlx5",
            "  weft check -p verbs --listen verbs://192.0.2.1:7000  (on one host)",
            "  weft check -p verbs --connect verbs://192.0.2.1:7000 (on another)"
        })
public final class CheckCommand extends Subcommand {
    private static final String PURPOSE = "weft check";
    private static final int TIMED_STEPS = 5;
    private static final Duration RAIL_LIMIT = Duration.ofMinutes(2);

    private interface Round {
        void run(long number) throws InterruptedException;
    }

    private interface Step {
        String run() throws IOException, InterruptedException;
    }

    @Mixin
    private FabricOptions fabric = new FabricOptions();

    @Option(
            names = "--seconds",
            paramLabel = "COUNT",
            description = "How long to repeat the checks: 50 by default, 0 for once.")
    private int seconds = 50;

    @Option(
            names = "--listen",
            paramLabel = "URI",
            arity = "0..1",
            description = "Serve one run of another's --connect. Give no URI where the device chooses it.")
    private @Nullable List<Address> listens;

    @Option(names = "--connect", paramLabel = "URI", description = "Check against a --listen, and start no peer.")
    private @Nullable Address connect;

    @Option(names = "--child", hidden = true)
    private boolean child;

    private @Nullable Address listen;
    private boolean leads;
    private String provider = "";

    @Override
    protected void run() throws IOException, InterruptedException {
        provider = Objects.requireNonNullElse(fabric.provider(), "link");
        if (provider.equals("link")) {
            throw wrongUsage("name a provider other than link, as in -p verbs");
        } else if (listens != null && connect != null) {
            throw wrongUsage("give --listen or --connect, not both");
        } else if (seconds < 0) {
            throw wrongUsage("--seconds is 0 or more");
        }
        listen = listens == null || listens.isEmpty() ? null : listens.get(listens.size() - 1);
        leads = listens == null && !child;
        if (!leads || connect != null) {
            check(null);
            return;
        }
        try (var peer = new PeerProcess(container, "check", fabric, List.of())) {
            check(peer);
            peer.join();
        }
    }

    private void check(@Nullable PeerProcess started) throws IOException, InterruptedException {
        Hints hints =
                byTheDevice(leads ? fabric.hintsToCall(connect) : fabric.hints().withLocal(listen));
        for (Capability wanted : List.of(Capability.RMA, Capability.ATOMICS)) {
            Hints more = hints.withCapabilities(wanted);
            hints = container.registry().find(more).isEmpty() ? hints : more;
        }
        try (var session = new MessageConversation(container.registry(), hints)) {
            String secret = session.converse(() -> {
                Note greeting = meet(session, started);
                checkEndpoint(session, greeting.flag("rma"), greeting.flag("atomics"));
                return greeting.text("secret");
            });
            try (var linked = new MessageConversation(container.registry(), linkHints(secret))) {
                // The swap ends this endpoint, so its last use is to tell where link listens.
                Optional<Address> listener = session.converse(() -> tradeLinkAddress(session, linked));
                session.close();
                step("swap", () -> linked.converse(() -> swap(linked, listener.orElse(null))));
            }
        }
        line("result", "passed");
    }

    /** Prints both sides' descriptions, and returns what they have agreed on. */
    private Note meet(MessageConversation session, @Nullable PeerProcess started) throws InterruptedException {
        var offer = session.endpoint().info();
        byte[] secret = new byte[32];
        new SecureRandom().nextBytes(secret);
        Note ours = Host.describe(offer)
                .with("secret", HexFormat.of().formatHex(secret))
                .with("rma", offer.has(Capability.RMA))
                .with("atomics", offer.has(Capability.ATOMICS));
        Note theirs;
        if (leads) {
            Address address = started == null ? Objects.requireNonNull(connect) : started.awaitAddress();
            theirs = session.call(address, PURPOSE, ours);
        } else {
            announce(session, child);
            theirs = session.accept(PURPOSE);
            session.tell(ours);
        }
        for (String field : Host.FIELDS) {
            String there = Text.printable(theirs.text(field));
            if (!ours.text(field).equals(there)) {
                line(field, ours.text(field) + "; the peer's: " + there);
            } else if (!there.isEmpty()) {
                line(field, there);
            }
        }
        line(
                "peer",
                started != null
                        ? "a process on this host"
                        : leads ? String.valueOf(connect) : "called " + session.address());
        return new Note()
                .with("secret", (leads ? ours : theirs).text("secret"))
                .with("rma", ours.flag("rma") && theirs.flag("rma"))
                .with("atomics", ours.flag("atomics") && theirs.flag("atomics"));
    }

    private void checkEndpoint(MessageConversation session, boolean rma, boolean atomics)
            throws IOException, InterruptedException {
        var trials = new Trials(new Talk(session, leads), leads, Noise.LARGEST);
        step("messages", () -> compared(trials, trials::messages));
        step("RMA", () -> rma ? compared(trials, trials::accesses) : "not offered");
        step(
                "atomics",
                () -> atomics
                        ? "ok: " + Trials.SUMS * repeat(trials, trials::atomics, share(4)) + " sums"
                        : "not offered");
        step("errors", () -> {
            trials.truncation();
            // C libfabric's tcp wire has no refusal but the end of the connection.
            if (rma && !trials.isBridged() && !provider.equals("tcp")) {
                trials.refusal();
            }
            trials.agree();
            return "ok";
        });
        step("latency", () -> {
            List<Double> times = new ArrayList<>();
            repeat(trials, round -> times.add(trials.pingPong(200)), share(1));
            return Text.format("%.1f us for 8 bytes, one way", median(times) / 1000);
        });
        step("bandwidth", () -> {
            List<Double> rates = new ArrayList<>();
            repeat(trials, round -> rates.add(trials.stream()), share(1));
            return Text.format("%,.0f MB/s with messages of 1 MiB", median(rates));
        });
    }

    private static double median(List<Double> values) {
        Collections.sort(values);
        return values.get(values.size() / 2);
    }

    private String compared(Trials trials, Round round) throws InterruptedException {
        long before = trials.bytes();
        repeat(trials, round, share(1));
        return "ok: " + Text.bytes(trials.bytes() - before) + " compared on each side";
    }

    /** Holds for that fraction of a step's time. */
    private BooleanSupplier share(int divisor) {
        long end = System.nanoTime() + Duration.ofSeconds(seconds).toNanos() / TIMED_STEPS / divisor;
        return () -> System.nanoTime() - end < 0;
    }

    /** Runs one round, and more for as long as the leader wants. Returns how many there were. */
    private long repeat(Trials trials, Round round, BooleanSupplier wanted) throws InterruptedException {
        for (long done = 1; ; done++) {
            round.run(done - 1);
            trials.agree();
            if (!trials.goesOn(leads && wanted.getAsBoolean())) {
                return done;
            }
        }
    }

    /** efa would reach a peer on this host by shm, and the check would say nothing of the device. */
    private Hints byTheDevice(Hints hints) {
        return provider.equals("efa") && !hints.settings().containsKey("efa.shm")
                ? hints.withSetting("efa.shm", "false")
                : hints;
    }

    private Hints linkHints(String secret) {
        return byTheDevice(fabric.hints())
                .withProvider("link")
                .withLocal(listen == null ? null : Address.parse("weft://0.0.0.0:0"))
                .withSetting("link.secret", secret)
                .withSetting(
                        "link.rails", provider.equals("tcp") || provider.contains(":") ? "tcp" : provider + ", tcp");
    }

    /** Where the follower's link listens; empty if this side does not know that host. */
    private Optional<Address> tradeLinkAddress(MessageConversation session, MessageConversation linked)
            throws InterruptedException {
        if (!leads) {
            session.tell(new Note().with("link", linked.address()));
            return session.hear().flag("reached") ? Optional.of(linked.address()) : Optional.empty();
        }
        Address told = Address.parse(session.hear().text("link"));
        Address address = connect == null
                ? told
                : connect.port() <= 0 ? null : Address.of("weft", new InetSocketAddress(connect.host(), told.port()));
        session.tell(new Note().with("reached", address != null));
        return Optional.ofNullable(address);
    }

    /** The leader updates the provider's bundles, while link carries messages on it. */
    private String swap(MessageConversation linked, @Nullable Address listener)
            throws IOException, InterruptedException {
        if (provider.contains(":")) {
            return "not tried: link.rails takes no such name";
        } else if (listener == null) {
            return "not tried: the peer's address names no host for link";
        } else if (leads) {
            linked.call(listener, PURPOSE, new Note());
        } else {
            linked.accept(PURPOSE);
            linked.tell(new Note());
        }
        var trials = new Trials(new Talk(linked, leads), leads, Noise.LARGEST);
        var bundles = new ProviderBundles(container.bundles());
        var update = new FutureTask<>(() -> {
            bundles.deploy(bundles.snapshotOfProvider(provider));
            return true;
        });
        repeat(trials, trials::messages, offTheRail(linked));
        if (leads) {
            new Thread(update, "weft-check-swap").start();
        }
        repeat(trials, trials::messages, () -> !update.isDone());
        try {
            if (leads) {
                update.get();
            }
        } catch (ExecutionException failed) {
            throw new CommandFailure(
                    "cannot update the bundle: " + Text.explain(Objects.requireNonNullElse(failed.getCause(), failed)),
                    failed);
        }
        repeat(trials, trials::messages, offTheRail(linked));
        repeat(trials, trials::messages, () -> false);
        return "ok: link left " + provider + " and came back, with " + Text.bytes(trials.bytes()) + " compared";
    }

    private BooleanSupplier offTheRail(MessageConversation linked) {
        long end = System.nanoTime() + RAIL_LIMIT.toNanos();
        return () -> {
            Route route = linked.route();
            boolean off = route == null || !route.provider().startsWith(provider);
            if (off && System.nanoTime() - end > 0) {
                throw new CommandFailure(
                        "link stayed on " + Text.rail(route) + (route == null ? "" : ": " + route.reason()));
            }
            return off;
        };
    }

    private void step(String name, Step step) throws IOException, InterruptedException {
        try {
            line(name, step.run());
        } catch (IOException | RuntimeException failure) {
            line(name, "FAILED: " + Text.explain(failure));
            throw failure;
        }
    }

    private void line(String label, String value) {
        if (!child) {
            out().println(Text.format("%-10s %s", label, value));
        }
    }
}
