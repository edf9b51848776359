package io.weft.tools.bench;

import io.weft.api.Address;
import io.weft.api.Hints;
import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.Conversation;
import io.weft.tools.support.FabricOptions;
import io.weft.tools.support.MessageConversation;
import io.weft.tools.support.Note;
import io.weft.tools.support.PeerProcess;
import io.weft.tools.support.Subcommand;
import io.weft.tools.support.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Measures latency or rate between two processes. */
@Command(
        name = "bench",
        description = "Measure latency or rate between two processes.",
        footer = {
            "  weft bench pingpong -p shm -s 8",
            "  weft bench stream -s 1MiB -n 5000 --json",
            "  weft bench pingpong --api view --loan -s 1MiB",
            "  weft bench --listen weft://0.0.0.0:7000            (on one host)",
            "  weft bench stream --connect weft://first-host:7000 (on another)"
        })
public final class BenchCommand extends Subcommand {
    private static final String PURPOSE = "weft bench";
    private static final long DEFAULT_BYTES = 4L << 30;

    @Parameters(arity = "0..1", paramLabel = "MODE", description = "One of ${COMPLETION-CANDIDATES}.")
    private Plan.@Nullable Mode mode;

    @Mixin
    private FabricOptions fabric = new FabricOptions();

    @Option(
            names = {"-s", "--size"},
            paramLabel = "SIZE",
            description = "Bytes in each operation, such as 8 (the default), 64k or 1MiB.")
    private String sizeText = "8";

    @Option(
            names = {"-n", "--count"},
            paramLabel = "COUNT",
            description = "Operations to measure. The default depends on the mode and the size.")
    private @Nullable Long count;

    @Option(names = "--api", paramLabel = "API", description = "One of ${COMPLETION-CANDIDATES}. By default, fabric.")
    private Plan.Api api = Plan.Api.FABRIC;

    @Option(names = "--loan", description = "With --api view, lend each message instead of copying it.")
    private boolean lent;

    @Option(names = "--no-batch", description = "Post operations one at a time.")
    private boolean unbatched;

    @Option(names = "--direct", description = "Use plain direct buffers, not memory from Domain.allocate.")
    private boolean direct;

    @Option(names = "--heap", description = "Use heap buffers.")
    private boolean heap;

    @Option(names = "--sleep", description = "Sleep until each completion, instead of polling.")
    private boolean sleeping;

    @Option(
            names = "--warmup",
            paramLabel = "ROUNDS",
            description = "Rounds of COUNT/5 before the measured one. By default 5 to 12, until the JIT is quiet.")
    private @Nullable Integer warmUp;

    @Option(
            names = "--cpus",
            paramLabel = "CPU",
            split = ",",
            description = "Pin this process, and the one it starts, to these. By default the first two allowed.")
    private List<Integer> cpus = new ArrayList<>();

    @Option(names = "--no-pin", description = "Let the system place the processes.")
    private boolean unpinned;

    @Option(names = "--listen", paramLabel = "URI", description = "Serve one run of another's --connect.")
    private @Nullable Address listen;

    @Option(names = "--connect", paramLabel = "URI", description = "Measure against a --listen, and start no peer.")
    private @Nullable Address connect;

    @Option(names = "--json", description = "Print the result as one line of JSON.")
    private boolean json;

    @Option(names = "--child", hidden = true)
    private boolean child;

    @Override
    protected void run() throws IOException, InterruptedException {
        if (listen != null && connect != null) {
            throw wrongUsage("give --listen or --connect, not both");
        }
        if (listen != null || child) {
            follow();
            return;
        }
        Plan plan = plan();
        long operations = operations(plan);
        if (warmUp != null && (warmUp < 0 || warmUp > Rounds.MAX_WARM_UP)) {
            throw wrongUsage("--warmup is from 0 to " + Rounds.MAX_WARM_UP);
        }
        Hints hints = fabric.hintsToCall(connect).withCapabilities(plan.needs());
        Result result;
        try (var session = open(hints)) {
            result = connect != null ? lead(session, connect, plan, operations) : leadChild(session, plan, operations);
        }
        if (json) {
            out().println(result.toJson());
        } else {
            result.print(out());
        }
    }

    private Conversation open(Hints hints) {
        return switch (api) {
            case FABRIC -> Conversation.open(container.registry(), hints);
            case VIEW -> MessageConversation.withViews(container.registry(), hints);
            case MESSENGER, SOCKET, NIO -> new MessageConversation(container.registry(), hints);
        };
    }

    private Plan plan() {
        if (mode == null) {
            throw wrongUsage("name a mode: one of " + List.of(Plan.Mode.values()));
        }
        if (heap && direct) {
            throw wrongUsage("give --heap or --direct, not both");
        }
        if (api != Plan.Api.FABRIC && mode != Plan.Mode.PINGPONG && mode != Plan.Mode.STREAM) {
            throw wrongUsage("--api " + api + " has only the modes pingpong and stream");
        }
        if (lent && (api != Plan.Api.VIEW || heap || direct)) {
            throw wrongUsage("--loan needs --api view, and neither --heap nor --direct");
        }
        int size;
        try {
            size = Text.parseSize(sizeText);
        } catch (IllegalArgumentException fault) {
            throw wrongUsage("--size cannot be '" + sizeText + "': " + fault.getMessage());
        }
        int least = mode == Plan.Mode.PINGPONG || mode == Plan.Mode.STREAM ? 0 : Long.BYTES;
        int most = mode == Plan.Mode.ATOMIC ? Long.BYTES : Plan.MAX_SIZE;
        if (size < least || size > most) {
            throw wrongUsage(Text.format("--size of %s is from %d to %d bytes", mode, least, most));
        }
        Plan.Memory memory = heap ? Plan.Memory.HEAP : direct ? Plan.Memory.DIRECT : Plan.Memory.ALLOCATED;
        return new Plan(api, mode, size, memory, !unbatched, sleeping, lent);
    }

    private long operations(Plan plan) {
        boolean stream = plan.mode() == Plan.Mode.STREAM;
        if (count == null) {
            return Math.min(stream ? 2_000_000 : 100_000, DEFAULT_BYTES / Math.max(1, plan.size()));
        }
        long most = stream ? Plan.MAX_COUNT : Timings.MAX_SAMPLES;
        if (count < 1 || count > most) {
            throw wrongUsage(Text.format("--count of %s is from 1 to %d", plan.mode(), most));
        }
        return count;
    }

    private Result leadChild(Conversation session, Plan plan, long operations)
            throws IOException, InterruptedException {
        List<String> arguments = new ArrayList<>(List.of("--api=" + api));
        if (cpus.size() == 1) {
            throw wrongUsage("--cpus needs two, one for each process");
        } else if (unpinned) {
            arguments.add("--no-pin");
        } else if (!cpus.isEmpty()) {
            arguments.add("--cpus=" + cpus.get(1));
        }
        try (var peer = new PeerProcess(container, "bench", fabric, arguments)) {
            Result result = lead(session, peer.awaitAddress(), plan, operations);
            peer.join();
            return result;
        }
    }

    private Result lead(Conversation session, Address address, Plan plan, long operations)
            throws IOException, InterruptedException {
        try (var affinity = new Affinity()) {
            return session.converse(() -> {
                session.call(address, PURPOSE, plan.toNote());
                pin(affinity, 0);
                try (var workload = plan.open(container.registry(), session, true)) {
                    return new Rounds(session, plan, workload)
                            .lead(operations, warmUp == null ? Rounds.UNTIL_COMPILED : warmUp);
                }
            });
        }
    }

    private void follow() throws IOException, InterruptedException {
        try (var session = open(fabric.hints().withLocal(listen));
                var affinity = new Affinity()) {
            announce(session, child);
            session.converse(() -> {
                Plan plan = Plan.from(session.accept(PURPOSE));
                if (plan.api() != api) {
                    throw new CommandFailure("give --api " + plan.api() + " on the side that listens too");
                }
                pin(affinity, 1);
                session.tell(new Note().with("accepted", true));
                try (var workload = plan.open(container.registry(), session, false)) {
                    new Rounds(session, plan, workload).follow();
                }
                return plan;
            });
        }
    }

    /** The two sides take different CPUs by default, in case they share a host. */
    private void pin(Affinity affinity, int side) throws InterruptedException {
        if (unpinned) {
            return;
        }
        try {
            List<Integer> allowed = Affinity.allowedCpus();
            affinity.pin(cpus.isEmpty() ? allowed.get(side % allowed.size()) : cpus.get(0));
        } catch (IOException failure) {
            if (!cpus.isEmpty()) {
                throw new CommandFailure("cannot pin to CPU " + cpus.get(0) + ": " + Text.explain(failure), failure);
            }
            err().println("not pinned to a CPU, so the figures will vary more: " + Text.explain(failure));
        }
    }
}
