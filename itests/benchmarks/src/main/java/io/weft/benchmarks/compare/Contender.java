package io.weft.benchmarks.compare;

import io.weft.benchmarks.Checkout;
import java.util.List;

/**
 * Weft on a provider, or a yardstick. The costs are rough, and serve only to give every run about the same length.
 * Immutable.
 *
 * @param name for Weft, the provider and any further options of {@code weft bench}
 * @param isWeft false for a yardstick
 * @param tripNs what a small round trip costs
 * @param messageNs what a small message of a stream costs
 * @param bytesPerNs how fast large messages go
 */
record Contender(String name, boolean isWeft, int tripNs, int messageNs, int bytesPerNs) {
    static final Contender SHM = new Contender("shm", true, 500, 30, 25);
    static final Contender LINK = new Contender("link", true, 600, 40, 25);
    static final Contender TCP = new Contender("tcp", true, 6000, 50, 4);
    static final Contender RSTREAM = new Contender("rstream:shm", true, 800, 200, 10);
    static final Contender LIBFABRIC_SHM = new Contender("libfabric-shm", false, 800, 200, 10);
    static final Contender LIBFABRIC_TCP = new Contender("libfabric-tcp", false, 10_000, 4000, 4);
    static final Contender AERON = new Contender("aeron", false, 500, 30, 8);
    static final Contender JUCX_SHM = new Contender("jucx-shm", false, 1000, 300, 10);
    static final Contender JUCX_TCP = new Contender("jucx-tcp", false, 8000, 4000, 4);
    static final Contender NETTY = new Contender("netty", false, 8000, 20, 4);
    static final Contender NETTY_UNBATCHED = new Contender("netty-nobatch", false, 8000, 3000, 4);
    static final Contender SOCKET = new Contender("socket", false, 8000, 3000, 4);
    static final Contender MEMCPY = new Contender("memcpy", false, 10, 10, 30);

    private static final double RUN_NS = 150e6;
    private static final int LEAST_COUNT = 10;

    Contender with(String option) {
        return new Contender(name + " " + option, isWeft, tripNs, messageNs, bytesPerNs);
    }

    Contender unbatched(int unbatchedMessageNs) {
        return new Contender(name + " --no-batch", isWeft, tripNs, unbatchedMessageNs, bytesPerNs);
    }

    String label() {
        return isWeft ? "Weft " + name : name;
    }

    List<String> command(Metric metric, int size, double scale) {
        double copyNs = (double) size / bytesPerNs;
        double eachNs = metric.isTime() ? tripNs + 2 * copyNs : messageNs + copyNs;
        long count = Math.max(LEAST_COUNT, Math.round(scale * RUN_NS / eachNs));
        return isWeft
                ? Checkout.bench(metric.mode + " -p " + name + " -s " + size + " -n " + count)
                : yardstick(name + " " + metric.mode + " " + size + " " + count);
    }

    static List<String> yardstick(String arguments) {
        return Checkout.command("itests/benchmarks/yardstick", arguments);
    }
}
