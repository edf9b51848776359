package io.weft.kit;

import java.time.Duration;
import java.util.concurrent.Future;

/** A peer in this process. Not thread-safe. */
final class LocalSide extends Side {
    private final Stage stage = new Stage();

    @Override
    <T> T execute(Order<T> order) throws Exception {
        return order.on(stage);
    }

    @Override
    void kill() {
        throw new IllegalStateException("only a child process can be killed");
    }

    @Override
    void freeze() {
        throw new IllegalStateException("only a child process can be stopped");
    }

    @Override
    Future<?> pause(Duration time) {
        throw new IllegalStateException("only a child process can be paused");
    }
}
