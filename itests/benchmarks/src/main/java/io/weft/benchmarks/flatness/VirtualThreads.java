package io.weft.benchmarks.flatness;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Pairs of virtual threads in a ping-pong, each with an endpoint that it sleeps on. Thread-safe. */
final class VirtualThreads {
    private static final int PAIRS = 100;

    private VirtualThreads() {}

    /** The argument is {@code SCALE}. */
    public static void main(String[] arguments)
            throws ReflectiveOperationException, InterruptedException, ExecutionException {
        // The suite is compiled for Java 17.
        var threads = (ExecutorService)
                Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        int lengthMs = Flatness.scaled(Rally.LENGTH_MS, arguments[0]);
        int count = 2 * Flatness.scaled(PAIRS, arguments[0]);
        for (String provider : Flatness.PROVIDERS) {
            List<Station> stations =
                    Stream.generate(() -> new Station(provider)).limit(count).toList();
            // The first game makes the connections and warms up.
            play(threads, stations, lengthMs / 2);
            String what = provider + ": " + count + " virtual threads on JDK "
                    + Runtime.version().feature();
            Rally.judge(what, play(threads, stations, lengthMs), lengthMs).report();
            stations.forEach(Station::close);
        }
    }

    private static List<Rally> play(ExecutorService threads, List<Station> stations, int lengthMs)
            throws InterruptedException, ExecutionException {
        long start = System.nanoTime();
        long end = start + TimeUnit.MILLISECONDS.toNanos(lengthMs);
        List<Callable<Optional<Rally>>> players = new ArrayList<>();
        for (int i = 0; i < stations.size(); i += 2) {
            Station leader = stations.get(i);
            Station echo = stations.get(i + 1);
            long peer = leader.peer(echo.endpoint.address());
            players.add(() -> Optional.of(Rally.lead(leader, peer, true, start, end)));
            players.add(() -> {
                Rally.echo(echo, true);
                return Optional.empty();
            });
        }
        List<Rally> rallies = new ArrayList<>();
        for (Future<Optional<Rally>> player : threads.invokeAll(players)) {
            player.get().ifPresent(rallies::add);
        }
        return rallies;
    }
}
