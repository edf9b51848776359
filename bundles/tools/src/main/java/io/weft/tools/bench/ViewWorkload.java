package io.weft.tools.bench;

import static io.weft.tools.bench.CompletionWaiter.NAP;
import static io.weft.tools.bench.CompletionWaiter.POLLS_PER_LOOK;

import io.weft.api.Endpoint;
import io.weft.api.Operation;
import io.weft.api.ViewQueue;
import io.weft.api.Views;
import io.weft.tools.support.CommandFailure;
import io.weft.tools.support.MessageConversation;
import io.weft.tools.support.Text;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * Round trips, or messages one way, with one send call for each and no receive posted. Each has its number in its tag,
 * and the reader checks that and both ends of the bytes. Only Weft's own back-pressure holds a stream back. Not
 * thread-safe.
 */
final class ViewWorkload implements Workload {
    private static final long NUMBER = 0xffff_ffffL;

    private final Endpoint endpoint;
    private final CompletionWaiter waiter;
    private final ViewQueue queue;
    private final Views views;
    private final Plan plan;
    private final boolean leader;
    private final long peer;
    private final long tag;
    private final int size;
    private final boolean injected;
    private final ByteBuffer outgoing;
    private final Operation loan;
    private long sent;
    private long received;
    private int sendsPending;

    ViewWorkload(MessageConversation session, Plan plan, boolean leader) {
        this.plan = plan;
        this.leader = leader;
        endpoint = session.endpoint();
        waiter = new CompletionWaiter(session, plan);
        queue = endpoint.views();
        views = queue.newBatch();
        peer = session.peer();
        tag = session.viewedTag();
        size = plan.size();
        injected = !plan.lent() && size <= endpoint.info().limits().injectSize();
        outgoing = plan.newBuffer(session, size);
        Filling.fill(outgoing, 0, size);
        loan = new Operation().send(peer).buffer(outgoing, 0, size).lend();
    }

    @Override
    public void run(long count, Timings timings) throws InterruptedException {
        if (plan.mode() == Plan.Mode.PINGPONG) {
            for (long i = 0; i < count; i++) {
                roundTrip(timings);
            }
        } else if (leader) {
            long start = System.nanoTime();
            for (long left = count; left > 0; left -= POLLS_PER_LOOK) {
                sendSome((int) Math.min(left, POLLS_PER_LOOK));
            }
            awaitReceived(received + 1);
            timings.streamNs(System.nanoTime() - start);
        } else {
            awaitReceived(received + count);
            send();
        }
        verify();
        views.release();
        awaitSends(0);
    }

    private void roundTrip(Timings timings) throws InterruptedException {
        if (leader) {
            long start = System.nanoTime();
            send();
            awaitReceived(sent);
            timings.addLatency((System.nanoTime() - start) / 2);
        } else {
            awaitReceived(sent + 1);
            send();
        }
    }

    private void sendSome(int count) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            send();
        }
    }

    private void send() throws InterruptedException {
        long numbered = tag | (sent & NUMBER);
        if (injected) {
            while (!endpoint.injectTagged(outgoing, 0, size, peer, numbered)) {
                var unused = waiter.makeRoom(sent);
            }
        } else {
            awaitSends(CompletionWaiter.BATCH - 1);
            while (!(plan.lent()
                    ? endpoint.post(loan.tag(numbered))
                    : endpoint.sendTagged(outgoing, 0, size, peer, numbered, 0))) {
                sendsPending -= waiter.makeRoom(sent);
            }
            sendsPending++;
        }
        sent++;
    }

    private void awaitSends(int pending) throws InterruptedException {
        while (sendsPending > pending) {
            sendsPending -= waiter.await();
        }
    }

    private void awaitReceived(long total) throws InterruptedException {
        while (received < total) {
            int count = attempt();
            check(count > 0 ? count : keepWaiting(count));
        }
    }

    private int attempt() throws InterruptedException {
        if (plan.sleeping()) {
            return queue.poll(views, NAP);
        }
        int count;
        int polls = 0;
        do {
            count = queue.poll(views);
        } while (count == 0 && ++polls < POLLS_PER_LOOK);
        return count;
    }

    private int keepWaiting(int first) throws InterruptedException {
        int count = first;
        for (long since = System.nanoTime(); count == 0; count = attempt()) {
            waiter.lookUp(since);
        }
        if (count == ViewQueue.FAILED) {
            throw new CommandFailure(
                    Text.printable(Objects.requireNonNull(views.failure()).message()));
        }
        return count;
    }

    private void check(int count) {
        for (int i = 0; i < count; i++) {
            long number = views.tag(i) & NUMBER;
            if (number != (received++ & NUMBER)) {
                throw new CommandFailure("message " + number + " arrived in place of message " + (received - 1));
            }
            Filling.checkEnds(views.bytes(i), size);
        }
    }

    /** Checks every byte of the last message, while it is still held. */
    @Override
    public void verify() {
        if (views.size() > 0) {
            ByteBuffer last = views.bytes(views.size() - 1);
            Filling.check(last, last.position(), size);
        }
    }
}
