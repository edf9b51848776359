package io.weft.benchmarks.flatness;

import java.util.SplittableRandom;

/**
 * The cost of a message while 10, or 100,000, receives or messages of distinct tags wait. Each step matches one and
 * adds another, so their number stays the same. One thread plays both sides. Not thread-safe.
 */
final class Matching implements AutoCloseable {
    private static final int FEW = 10;
    private static final int MANY = 100_000;
    private static final int STEPS = 200_000;
    private static final long SEED = 1;

    private final Station sender = new Station("shm");
    private final Station receiver = new Station("shm");
    private final long peer = sender.peer(receiver.endpoint.address());
    private final SplittableRandom random = new SplittableRandom(SEED);
    private final boolean posted;
    private final boolean shuffled;
    private final long[] waiting;
    /** The tags that a round matches, chosen before the clock starts. */
    private final long[] matched;

    private long nextTag;

    private Matching(boolean posted, boolean shuffled, int depth, int steps) {
        this.posted = posted;
        this.shuffled = shuffled;
        waiting = new long[depth];
        matched = new long[steps];
        // The connection is made first, so that no message waits at the sender.
        receiver.post(-1);
        sender.send(peer, -1, -1);
        receiver.spinFor(-1);
        for (int slot = 0; slot < depth; slot++) {
            waiting[slot] = nextTag;
            add();
        }
    }

    /** The arguments are {@code SCALE posted|waiting}. */
    public static void main(String[] arguments) {
        int steps = Flatness.scaled(STEPS, arguments[0]);
        boolean posted = arguments[1].equals("posted");
        for (boolean shuffled : new boolean[] {false, true}) {
            try (var few = new Matching(posted, shuffled, FEW, steps);
                    var many = new Matching(posted, shuffled, MANY, steps)) {
                String what =
                        "100,000 " + (posted ? "posted receives" : "waiting messages") + " against 10, matched in "
                                + (shuffled ? "random order (seed " + SEED + ")" : "posting order");
                Alternation.compare(what, 2, few::round, many::round).report();
            }
        }
    }

    private double round() {
        for (int step = 0; step < matched.length; step++) {
            long replacement = nextTag + step;
            int slot = shuffled ? random.nextInt(waiting.length) : (int) (replacement % waiting.length);
            matched[step] = waiting[slot];
            waiting[slot] = replacement;
        }
        long start = System.nanoTime();
        for (long tag : matched) {
            step(tag);
        }
        return (double) (System.nanoTime() - start) / matched.length;
    }

    private void step(long tag) {
        if (posted) {
            sender.send(peer, tag, tag);
        } else {
            receiver.post(tag);
        }
        receiver.spinFor(tag);
        add();
    }

    private void add() {
        long tag = nextTag++;
        if (posted) {
            receiver.post(tag);
        } else {
            sender.send(peer, tag, tag);
            if (receiver.poll()) {
                throw new IllegalStateException("a message was received with no receive posted");
            }
        }
    }

    @Override
    public void close() {
        sender.close();
        receiver.close();
    }
}
