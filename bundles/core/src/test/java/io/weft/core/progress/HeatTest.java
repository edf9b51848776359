package io.weft.core.progress;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.spi.Source;
import io.weft.spi.Watch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class HeatTest {
    @Test
    void aHotSourceThatIsHeatedIsPolledEvenIfTheCallerThenSleeps() throws InterruptedException {
        try (Driver driver = new Driver()) {
            Progress progress = new Progress(driver);
            Semaphore polls = new Semaphore(0);
            Source source = () -> {
                polls.release();
                return 0;
            };
            progress.enter();
            Watch watch = progress.watch(fault -> {}, source, Source.Cost.MEMORY, null);
            progress.poll();
            watch.heat();
            progress.leave();
            progress.addSleeper(new Awaited() {
                @Override
                public Progress progress() {
                    return progress;
                }

                @Override
                public boolean isOver() {
                    return false;
                }
            });
            assertThat(polls.tryAcquire(2, 60, TimeUnit.SECONDS)).isTrue();
        }
    }
}
