package io.weft.messenger.threads;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.WaitSet;
import io.weft.api.Waitable;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class QueueReadersTest {
    private static final List<Job> NOTHING = List.of();

    private final Threads threads = new Threads(new Troubles(Thread.currentThread()));

    @Test
    void aQuickHandlerRunsOnThePollingThreadEvenUnderLoad() throws Exception {
        Job first = new Job(5);

        poll(List.of(List.of(first, new Job(5))));

        assertThat(first.ranOnThePollingThread()).isTrue();
    }

    @Test
    void aBriefHandlerRunsOnThePollingThreadIfNothingElseWaits() throws Exception {
        Job alone = new Job(35);

        poll(List.of(NOTHING, List.of(alone)));

        assertThat(alone.ranOnThePollingThread()).isTrue();
    }

    @Test
    void briefHandlersThatComeTogetherOrWithNoPauseGoToOtherThreads() throws Exception {
        List<Job> jobs = List.of(new Job(35), new Job(35), new Job(35));

        poll(List.of(NOTHING, jobs.subList(0, 2), jobs.subList(2, 3)));

        for (Job job : jobs) {
            assertThat(job.ranOnThePollingThread()).isFalse();
        }
    }

    @Test
    void aSlowHandlerGoesToAnotherThreadEvenAlone() throws Exception {
        Job alone = new Job(100);

        poll(List.of(NOTHING, List.of(alone)));

        assertThat(alone.ranOnThePollingThread()).isFalse();
    }

    /** Has each poll bring the next list, until all are over. */
    private void poll(List<List<Job>> polls) throws InterruptedException {
        try {
            new Script(polls).readers.watch(() -> {});
        } finally {
            threads.shutdown();
        }
    }

    private final class Job extends Task {
        private final Pace pace = new Pace();
        private final CompletableFuture<Boolean> byLeader = new CompletableFuture<>();

        Job(int meanMicros) {
            super(new Lane(threads, 1, 0));
            for (int i = 0; i < 1000; i++) {
                pace.took(1000L * meanMicros);
            }
        }

        @Override
        protected Pace pace() {
            return pace;
        }

        /** A thread that has led may serve the pool later, so its stack tells, and not its identity. */
        @Override
        public void perform() {
            byLeader.complete(StackWalker.getInstance()
                    .walk(frames ->
                            frames.anyMatch(frame -> frame.getClassName().equals(QueueReaders.class.getName()))));
        }

        boolean ranOnThePollingThread() throws Exception {
            return byLeader.get(30, TimeUnit.SECONDS);
        }
    }

    /** Queues that never make their reader wait. */
    private final class Script implements QueueReaders.Queues, WaitSet {
        final QueueReaders readers = new QueueReaders(this, this, threads);
        private final Queue<List<Job>> polls;

        Script(List<List<Job>> polls) {
            this.polls = new ArrayDeque<>(polls);
        }

        @Override
        public int pollMessages() {
            List<Job> jobs = polls.remove();
            for (Job job : jobs) {
                assertThat(job.lane.enter(job)).isEqualTo(Lane.Entry.PLACED);
                readers.dispatch(job);
            }
            return jobs.size();
        }

        @Override
        public int pollEvents() {
            return 0;
        }

        @Override
        public boolean isDrained() {
            return polls.isEmpty();
        }

        @Override
        public void add(Waitable member) {}

        @Override
        public void remove(Waitable member) {}

        @Override
        public boolean tryWait() {
            return false;
        }

        @Override
        public Waitable await(Duration timeout) {
            return null;
        }

        @Override
        public void wakeUp() {}

        @Override
        public void close() {}
    }
}
