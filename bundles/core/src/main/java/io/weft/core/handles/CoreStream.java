package io.weft.core.handles;

import io.weft.api.Address;
import io.weft.api.Domain;
import io.weft.api.EndpointType;
import io.weft.api.FabricInfo;
import io.weft.api.Failure;
import io.weft.api.PeerStatus;
import io.weft.api.stream.StreamChannel;
import io.weft.api.stream.StreamEndpoint;
import io.weft.api.stream.StreamOptions;
import io.weft.core.operations.Checks;
import io.weft.core.peers.Destination;
import io.weft.core.platform.Platform;
import io.weft.core.progress.Awaited;
import io.weft.core.progress.Clock;
import io.weft.core.progress.Until;
import io.weft.core.progress.Waits;
import io.weft.core.sockets.BlockingChannel;
import io.weft.core.sockets.StreamInput;
import io.weft.core.sockets.StreamOutput;
import io.weft.core.stream.StreamState;
import io.weft.core.stream.Watchers;
import io.weft.spi.StreamTransport;
import io.weft.spi.support.ThrottledLog;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A byte stream: the gate, the checks and the waits. Its public methods are thread-safe. */
final class CoreStream extends SelectableHandle implements StreamEndpoint {
    private static final ThrottledLog LOG = new ThrottledLog(CoreStream.class);

    final StreamState state;
    private final Platform platform;
    private final byte[] request;
    private final Awaited untilSettled;
    private final Awaited untilReadable;
    private final Awaited untilWritable;
    private volatile boolean closing;

    CoreStream(
            CoreDomain domain,
            Destination peer,
            byte[] request,
            BiFunction<Address, StreamTransport.Owner, StreamTransport> opener) {
        super(domain);
        this.request = request;
        platform = domain.fabric().platform;
        state = new StreamState(stack, domain.fabric().info(EndpointType.STREAM), peer, opener);
        untilSettled = new Until(progress, () -> closing || state.wasConnected() || state.refusal() != null);
        untilReadable = new Until(progress, () -> closing || state.canRead());
        untilWritable = new Until(progress, () -> closing || state.canWrite());
    }

    private void requireNotClosing() {
        if (closing) {
            throw alreadyClosed(this);
        }
    }

    // Reading.

    @Override
    public int read(ByteBuffer target, int offset, int length) {
        return read(target, offset, length, true);
    }

    @Override
    public int peek(ByteBuffer target, int offset, int length) {
        return read(target, offset, length, false);
    }

    private int read(ByteBuffer target, int offset, int length, boolean consumes) {
        Checks.range(target, offset, length, true);
        progress.enter();
        try {
            requireNotClosing();
            int count = state.prepareRead(length);
            if (count > 0) {
                state.read(target, offset, count, consumes);
            }
            return count;
        } finally {
            progress.leave();
        }
    }

    @Override
    public long read(ByteBuffer[] targets, int first, int count) {
        int wanted = remaining(targets, first, count, true);
        progress.enter();
        try {
            requireNotClosing();
            int total = state.prepareRead(wanted);
            for (int i = first, left = total; left > 0; i++) {
                ByteBuffer target = targets[i];
                int piece = Math.min(left, target.remaining());
                state.read(target, target.position(), piece, true);
                target.position(target.position() + piece);
                left -= piece;
            }
            return total;
        } finally {
            progress.leave();
        }
    }

    private static int remaining(ByteBuffer[] buffers, int first, int count, boolean filled) {
        Objects.checkFromIndexSize(first, count, buffers.length);
        long total = 0;
        for (int i = first; i < first + count; i++) {
            Checks.range(buffers[i], buffers[i].position(), buffers[i].remaining(), filled);
            total += buffers[i].remaining();
        }
        return (int) Math.min(total, Integer.MAX_VALUE);
    }

    @Override
    public int readable() {
        return afterPoll(StreamState::readable);
    }

    private int afterPoll(ToIntFunction<StreamState> count) {
        progress.enter();
        try {
            requireNotClosing();
            progress.poll();
            return count.applyAsInt(state);
        } finally {
            progress.leave();
        }
    }

    @Override
    public void shutdownInput() {
        runWhileOpen(state::shutdownInput);
    }

    // Writing.

    @Override
    public int write(ByteBuffer source, int offset, int length) {
        Checks.range(source, offset, length, false);
        progress.enter();
        try {
            requireNotClosing();
            int count = state.prepareWrite(length);
            if (count > 0) {
                state.write(source, offset, count, false);
            }
            return count;
        } finally {
            leaveAndDeliverAtExit();
        }
    }

    @Override
    public long write(ByteBuffer[] sources, int first, int count) {
        int wanted = remaining(sources, first, count, false);
        progress.enter();
        try {
            requireNotClosing();
            int total = state.prepareWrite(wanted);
            for (int i = first, left = total; left > 0; i++) {
                ByteBuffer source = sources[i];
                int piece = Math.min(left, source.remaining());
                left -= piece;
                state.write(source, source.position(), piece, left > 0);
                source.position(source.position() + piece);
            }
            return total;
        } finally {
            leaveAndDeliverAtExit();
        }
    }

    /** Once the JVM has begun to exit, it may halt at any moment after the call has returned. */
    private void leaveAndDeliverAtExit() {
        progress.leave();
        if (platform.isExiting()) {
            domain.life.drain(() -> {
                part();
                return drainTargets();
            });
        }
    }

    @Override
    public int writable() {
        return afterPoll(StreamState::writable);
    }

    @Override
    public void shutdownOutput() {
        runWhileOpen(state::shutdownOutput);
    }

    // Waiting.

    @Override
    boolean isReady() {
        return closing || state.isReady();
    }

    @Override
    Watchers watchers() {
        return state.watchers;
    }

    @Override
    int readyFor(int operations) {
        return state.readyFor(operations);
    }

    @Override
    public boolean awaitConnected(Duration timeout) throws InterruptedException {
        boolean settled = await(untilSettled, timeout);
        runWhileOpen(() -> DomainLife.throwIfLost(state.refusal()));
        return settled;
    }

    @Override
    public boolean awaitReadable(Duration timeout) throws InterruptedException {
        return await(untilReadable, timeout);
    }

    @Override
    public boolean awaitWritable(Duration timeout) throws InterruptedException {
        return await(untilWritable, timeout);
    }

    private boolean await(Awaited condition, Duration timeout) throws InterruptedException {
        boolean over = Waits.await(condition, Clock.after(timeout));
        requireNotClosing();
        return over;
    }

    // Ending.

    @Override
    Stream<StreamState> drainTargets() {
        return Stream.of(state);
    }

    @Override
    void beginClose() {
        closing = true;
        state.shutdownOutput();
    }

    @Override
    void part() {
        state.part();
    }

    @Override
    @Nullable
    Failure takeLoss() {
        return state.takeLoss();
    }

    @Override
    public void close() {
        if (!progress.call(this::isClosed)) {
            domain.life.close(List.of(this));
        }
    }

    @Override
    public StreamChannel newChannel() {
        return new BlockingChannel(this);
    }

    @Override
    public InputStream newInputStream() {
        return new StreamInput(this, () -> 0);
    }

    @Override
    public OutputStream newOutputStream() {
        return new StreamOutput(this, this);
    }

    @Override
    public void closeInBackground() {
        progress.enter();
        try {
            if (!isClosed()) {
                beginClose();
                markClosed();
                domain.life.newDrain(drainTargets()).then(this::finishClose);
            }
        } finally {
            leaveAndDeliverAtExit();
        }
    }

    private void finishClose() {
        Failure loss = takeLoss();
        if (loss != null) {
            LOG.warn(loss.message());
        }
        discard();
    }

    @Override
    public void abort() {
        boolean hadChannels = progress.call(() -> {
            if (!isClosed()) {
                discard();
            }
            return stack.multiplexer() == null;
        });
        // An event loop aborts each stream that it has moved, and must not wait for core's thread to free nothing.
        if (hadChannels) {
            domain.settle();
        }
    }

    @Override
    void end(Failure cause) {
        state.giveUp(cause);
        if (isClosed()) {
            finishClose();
        }
    }

    @Override
    void dropPeers(Failure cause) {
        end(cause);
    }

    @Override
    void release() {
        closing = true;
        state.close();
    }

    @Override
    public PeerStatus status() {
        return whileOpen(state::status);
    }

    @Override
    Stream<PeerStatus> statuses() {
        return Stream.of(state.status());
    }

    @Override
    void settleTotals() {
        state.settleTotals();
    }

    @Override
    public byte[] answer() {
        return whileOpen(state::answer);
    }

    @Override
    public byte[] request() {
        return request.clone();
    }

    @Override
    public FabricInfo info() {
        return state.info;
    }

    @Override
    public Domain domain() {
        return domain;
    }

    @Override
    public Address address() {
        return state.address();
    }

    @Override
    public Address peer() {
        return state.peer();
    }

    @Override
    public StreamOptions options() {
        return state.options;
    }

    @Override
    public String toString() {
        return "stream to " + state.peer();
    }
}
