package io.weft.tools.bench;

/** Round trips, each timed alone. A receive is posted again after the send, while the peer works. Not thread-safe. */
record PingPong(Messages messages, boolean leader) implements Workload {
    @Override
    public void run(long count, Timings timings) throws InterruptedException {
        for (long i = 0; i < count; i++) {
            if (leader) {
                ping(timings);
            } else {
                pong();
            }
        }
        messages.awaitSends(0);
    }

    private void ping(Timings timings) throws InterruptedException {
        long start = System.nanoTime();
        messages.send();
        messages.repost();
        messages.awaitReceived(messages.sent());
        timings.addLatency((System.nanoTime() - start) / 2);
    }

    private void pong() throws InterruptedException {
        messages.awaitReceived(messages.sent() + 1);
        messages.send();
        messages.repost();
    }

    @Override
    public void verify() {
        messages.verify();
    }
}
