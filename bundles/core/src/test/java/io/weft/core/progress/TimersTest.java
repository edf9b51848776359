package io.weft.core.progress;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.spi.Source;
import io.weft.spi.Timer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TimersTest {
    @Test
    void timersFallDueInOrderWhateverIsCancelledOrMoved() {
        long seed = System.nanoTime();
        System.out.println("seed " + seed);
        SplittableRandom random = new SplittableRandom(seed);
        try (Driver driver = new Driver()) {
            Timers timers = new Timers(new Progress(driver));
            List<Timers.Entry> entries = Stream.generate(() -> timers.new Entry(fault -> {}, () -> {}))
                    .limit(200)
                    .toList();
            Map<Timers.Entry, Long> days = new HashMap<>();
            for (int step = 0; step < 5000; step++) {
                Timers.Entry entry = entries.get(random.nextInt(entries.size()));
                if (random.nextInt(4) == 0) {
                    entry.cancel();
                    days.remove(entry);
                } else {
                    days.put(entry, random.nextLong(1, 1000));
                    entry.schedule(TimeUnit.DAYS.toNanos(days.get(entry)));
                }
            }
            assertThat(timers.takeDue(Clock.now())).isNull();
            List<Long> fired = new ArrayList<>();
            for (Timers.Entry due; (due = timers.takeDue(Clock.NEVER - 1)) != null; ) {
                fired.add(days.remove(due));
            }
            assertThat(fired).isNotEmpty().isSorted();
            assertThat(days).isEmpty();
        }
    }

    @Test
    void whatASourcePutsOffIsDoneInTheSameTurn() {
        try (Driver driver = new Driver()) {
            Progress progress = new Progress(driver);
            List<String> done = new ArrayList<>();
            progress.run(() -> {
                Timer afterPoll = progress.timer(fault -> {}, () -> done.add("timer"));
                Source source = () -> {
                    if (!done.isEmpty()) {
                        return 0;
                    }
                    afterPoll.schedule(0);
                    done.add("poll");
                    return 1;
                };
                progress.watch(fault -> {}, source, Source.Cost.MEMORY, null).heat();
                progress.poll();
                assertThat(done).containsExactly("poll", "timer");
            });
        }
    }
}
