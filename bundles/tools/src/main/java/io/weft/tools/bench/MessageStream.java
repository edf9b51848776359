package io.weft.tools.bench;

/**
 * Messages one way, as fast as they go. The follower returns a credit for every half window, so that each message finds
 * a posted receive, and one for the last message, which stops the clock. Not thread-safe.
 */
final class MessageStream implements Workload {
    private static final int PER_CREDIT = Messages.WINDOW / 2;

    private final Messages messages;
    private final boolean leader;
    /** Messages of earlier rounds. */
    private long messagesBefore;

    private long creditsBefore;

    MessageStream(Messages messages, boolean leader) {
        this.messages = messages;
        this.leader = leader;
    }

    @Override
    public void run(long count, Timings timings) throws InterruptedException {
        long credits = (count + PER_CREDIT - 1) / PER_CREDIT;
        long start = System.nanoTime();
        for (long part = 0; part < credits; part++) {
            long end = messagesBefore + Math.min(count, (part + 1) * PER_CREDIT);
            if (leader) {
                sendUpTo(end, creditsBefore + part - 1);
            } else {
                receiveUpTo(end);
            }
        }
        if (leader) {
            messages.awaitReceived(creditsBefore + credits);
            timings.streamNs(System.nanoTime() - start);
            messages.repost();
        }
        messages.awaitSends(0);
        messagesBefore += count;
        creditsBefore += credits;
    }

    private void sendUpTo(long end, long creditsNeeded) throws InterruptedException {
        messages.awaitReceived(creditsNeeded);
        messages.repost();
        while (messages.sent() < end) {
            messages.sendSome((int) (end - messages.sent()));
        }
    }

    private void receiveUpTo(long end) throws InterruptedException {
        do {
            messages.awaitReceived(Math.min(end, messages.received() + 1));
            messages.repost();
        } while (messages.received() < end);
        messages.sendShort();
    }

    @Override
    public void verify() {
        messages.verify();
    }
}
