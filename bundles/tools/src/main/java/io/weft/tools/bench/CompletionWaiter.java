package io.weft.tools.bench;

import io.weft.api.CompletionQueue;
import io.weft.api.Completions;
import io.weft.tools.support.MessageConversation;
import java.time.Duration;

/** Polls for a benchmark's completions, and looks up from an idle queue now and then. Not thread-safe. */
final class CompletionWaiter {
    static final int BATCH = 64;
    static final int POLLS_PER_LOOK = 1 << 14;
    static final Duration NAP = Duration.ofMillis(50);

    final Completions batch;

    private final MessageConversation session;
    private final CompletionQueue queue;
    private final boolean sleeping;
    private long refusedSinceNs;
    private long refusedOperation = -1;

    CompletionWaiter(MessageConversation session, Plan plan) {
        this.session = session;
        queue = session.endpoint().completions();
        batch = queue.newBatch(BATCH);
        sleeping = plan.sleeping();
    }

    /** Waits for one or more completions, and returns how many. */
    int await() throws InterruptedException {
        int count = attempt();
        return count > 0 ? count : keepWaiting(count);
    }

    private int attempt() throws InterruptedException {
        if (sleeping) {
            return queue.poll(batch, NAP);
        }
        int count;
        int polls = 0;
        do {
            count = queue.poll(batch);
        } while (count == 0 && ++polls < POLLS_PER_LOOK);
        return count;
    }

    private int keepWaiting(int first) throws InterruptedException {
        int count = first;
        for (long since = System.nanoTime(); count == 0; count = attempt()) {
            lookUp(since);
        }
        return checked(count);
    }

    /** Between attempts that found nothing: fails if waiting is pointless, and lets others run. */
    @SuppressWarnings("ThreadPriorityCheck") // The yield only helps; nothing depends on it.
    void lookUp(long sinceNs) throws InterruptedException {
        session.checkIdle(sinceNs);
        // The peer may be waiting for this very CPU.
        Thread.yield();
    }

    /** Makes progress after the post of an operation was refused, and returns how many completions that gave. */
    int makeRoom(long operation) throws InterruptedException {
        if (operation != refusedOperation) {
            refusedOperation = operation;
            refusedSinceNs = System.nanoTime();
        }
        int count = checked(queue.poll(batch));
        if (count == 0) {
            session.checkIdle(refusedSinceNs);
        }
        return count;
    }

    private int checked(int count) {
        if (count == CompletionQueue.ERROR_AVAILABLE) {
            throw session.failure();
        }
        return count;
    }
}
