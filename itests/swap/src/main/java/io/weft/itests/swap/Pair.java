package io.weft.itests.swap;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.itests.swap.agent.Load;
import io.weft.itests.swap.agent.Node;
import io.weft.testing.Await;
import io.weft.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/**
 * Two containers with checked traffic between their link endpoints. The system property {@code swap.seed} repeats a
 * run's choices. Closing prints the ends of the logs. Not thread-safe.
 */
public final class Pair implements AutoCloseable {
    private static final int LOG_TAIL = 6000;

    private final Setup setup;
    private final long seed = Long.getLong("swap.seed", System.nanoTime());
    private final Random random = new Random(seed);
    private final Path folder;
    private final List<Container> started = new ArrayList<>();
    private final List<Node.Contact> contacts = new ArrayList<>();

    /** Starts the containers, with no traffic yet. */
    public Pair(Setup setup) throws IOException {
        this.setup = setup;
        System.out.println("swap.seed=" + seed);
        folder = Files.createTempDirectory("weft-swap");
        try {
            start("left");
            start("right");
        } catch (IOException | RuntimeException fault) {
            close();
            throw fault;
        }
    }

    /** Starts one more container, which is closed with the pair. */
    public Container start(String name) throws IOException {
        Container container = new Container(setup, folder.resolve(name));
        started.add(container);
        return container;
    }

    public Container left() {
        return started.get(0);
    }

    public Container right() {
        return started.get(1);
    }

    public List<Container> both() {
        return List.of(left(), right());
    }

    public Node.Contact contactOf(Container side) {
        return contacts.get(started.indexOf(side));
    }

    public Random random() {
        return random;
    }

    /** Starts traffic, and waits until it flows on the swapped provider. */
    public void begin(Load load) throws Exception {
        for (Container side : both()) {
            contacts.add(side.node().open("weft://127.0.0.1:0", setup.settings()));
        }
        left().node().begin(contactOf(right()), load, seed);
        right().node().begin(contactOf(left()), load, seed);
        for (Container side : both()) {
            side.awaitRail(setup.rail());
        }
        awaitTraffic(1);
    }

    /** Waits until each side has received so many more messages, all of them as they should be. */
    public void awaitTraffic(int messages) throws Exception {
        long[] targets = {
            flawless(left()).received() + messages, flawless(right()).received() + messages
        };
        for (int i = 0; i < targets.length; i++) {
            Container side = started.get(i);
            long target = targets[i];
            Await.until(side + " has message " + target, () -> flawless(side), tally -> tally.received() >= target);
        }
    }

    private static Node.Tally flawless(Container side) {
        Node.Tally tally = side.node().tally();
        assertThat(tally.faults()).as("faults at " + side).isEmpty();
        assertThat(tally.errors()).as("errors at " + side).isEmpty();
        return tally;
    }

    /** Ends the traffic, checks that every operation succeeded and every message arrived once, and sums it up. */
    public String finish() throws Exception {
        both().forEach(side -> side.node().windDown());
        long messages = 0;
        long accesses = 0;
        for (Container side : both()) {
            Container other = side == left() ? right() : left();
            Node.Tally sender = Await.until(
                    "all of " + side + " completes",
                    () -> flawless(side),
                    tally -> !tally.posting() && tally.pending() == 0);
            Node.Tally receiver = Await.until(
                    other + " has all " + sender.sent(),
                    () -> flawless(other),
                    tally -> tally.received() >= sender.sent());
            assertThat(receiver.received()).isEqualTo(sender.sent());
            messages += sender.sent();
            accesses += sender.accesses();
        }
        return String.format(
                Locale.ROOT,
                "%d messages and %d remote accesses, none lost, duplicated or reordered",
                messages,
                accesses);
    }

    @Override
    public void close() throws IOException {
        for (Container container : started) {
            container.close();
            String log = container.log();
            if (!log.isEmpty()) {
                System.out.println("--- " + container + "\n" + log.substring(Math.max(0, log.length() - LOG_TAIL)));
            }
        }
        Command.of("rm", "-r", folder).run();
    }
}
