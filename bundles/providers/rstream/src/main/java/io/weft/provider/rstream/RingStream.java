package io.weft.provider.rstream;

import io.weft.api.Address;
import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.WeftException;
import io.weft.api.stream.StreamOptions;
import io.weft.spi.Connection;
import io.weft.spi.Inbox;
import io.weft.spi.OwnMatching;
import io.weft.spi.StreamTransport;
import io.weft.spi.Timer;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** The life of one stream, from its greetings to its close, and the meaning of the peer's notices. */
final class RingStream implements StreamTransport {
    private static final byte[] NO_DATA = {};
    private static final Set<ErrorCode> PEER_GONE = Set.of(ErrorCode.DISCONNECTED, ErrorCode.UNREACHABLE);

    /** After a failed operation, how long the connection may take to present the last arrivals and report its loss. */
    private static final long LAST_ARRIVALS_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    final int inlineSize;

    private final RstreamDomain domain;
    private final Address peer;
    private final StreamOptions options;
    private final Owner owner;
    private final Rings rings;
    private final Greeting own;
    private final Inflow inflow;
    private final Arrivals arrivals;
    private final Timer doom;

    /** The greeting of the peer whose request this side accepted; null on the side that called. */
    private final @Nullable Greeting caller;

    private @Nullable Connection connection;
    private @Nullable NoticeReceives receives;

    /** Null until the connection is up. */
    private @Nullable Outflow outflow;

    private @Nullable Failure failure;
    private boolean inputShut;
    private boolean outputShut;
    private boolean parting;
    private boolean peerParted;
    private boolean finished;
    private boolean deaf;
    private boolean over;

    RingStream(RstreamDomain domain, Address peer, @Nullable Greeting caller, StreamOptions options, Owner owner) {
        this.domain = domain;
        this.peer = peer;
        this.caller = caller;
        this.options = options;
        this.owner = owner;
        inlineSize = domain.context.settings().get(RstreamProvider.INLINE_SIZE).intValue();
        rings = new Rings(domain, options);
        try {
            own = rings.expose(options.receiveQueueSize());
        } catch (RuntimeException fault) {
            rings.release();
            throw fault;
        }
        inflow = new Inflow(this, rings, own);
        arrivals = new Arrivals(this, inflow, owner);
        doom = domain.context.timer(() -> lose(Objects.requireNonNull(failure), NO_DATA));
    }

    Address peer() {
        return peer;
    }

    Inbox inbox() {
        return arrivals;
    }

    /** Opens the connection, with a function that is given this side's connection data. */
    RingStream start(byte[] applicationData, Function<byte[], Connection> opener) {
        try {
            Connection opened = opener.apply(own.followedBy(applicationData));
            connection = opened;
            OwnMatching matching = opened.ownMatching();
            if (matching != null) {
                receives = new NoticeReceives(this, matching, own.credits() + Notice.RESERVE, domain.context);
            }
            return this;
        } catch (RuntimeException fault) {
            close();
            throw fault;
        }
    }

    // What the connection reports.

    void connected(byte[] data) {
        if (outflow != null || failure != null) {
            return;
        }
        try {
            Greeting greeting = caller != null ? caller : Greeting.read(data);
            outflow = new Outflow(
                    this, Objects.requireNonNull(connection), inflow, rings.send, greeting, domain.lowerLimits);
        } catch (WeftException violation) {
            abort(violation.failure());
            return;
        }
        owner.connected(caller != null ? NO_DATA : Greeting.applicationData(data));
        if (outputShut) {
            outflow.raise(Notice.END);
        } else if (parting) {
            outflow.part();
        }
        advance();
    }

    /** Whether arrivals are ignored, because the peer is being dropped. */
    boolean isDeaf() {
        return deaf;
    }

    /** Takes a notice, after which its buffer is free. It sends nothing: {@link #advance} follows. */
    void hear(ByteBuffer source, int offset, int length) {
        if (deaf) {
            return;
        }
        try {
            Protocol.require(length >= Notice.INLINE && length <= Notice.MAX_SIZE, "a notice has a bad length");
            int written = Notice.field(source, offset + Notice.WRITTEN);
            int freed = Notice.field(source, offset + Notice.FREED);
            int creditsAndFlags = Notice.field(source, offset + Notice.CREDITS);
            int credits = (char) creditsAndFlags;
            int flags = creditsAndFlags >>> Character.SIZE;
            Protocol.require((flags & ~(Notice.END | Notice.END_SEEN)) == 0, "a notice has unknown flags");
            boolean sawEnd = (flags & Notice.END_SEEN) != 0;
            if (outflow != null) {
                outflow.regain(freed, credits, sawEnd);
            } else {
                // A device may deliver a message before it reports the connection.
                Protocol.require(freed == 0 && credits == 0 && !sawEnd, "it answered before anything was sent");
            }
            if (written != 0 || length > Notice.INLINE) {
                peerParted = false;
                inflow.written(written, source, offset + Notice.INLINE, length - Notice.INLINE);
            } else if (freed == 0 && creditsAndFlags == 0) {
                peerParted = true;
            }
            if ((flags & Notice.END) != 0) {
                inflow.ended();
            }
        } catch (WeftException violation) {
            abort(violation.failure());
        }
    }

    /** Acts on what has arrived. */
    void advance() {
        Outflow out = outflow;
        if (out == null) {
            return;
        }
        if (inputShut) {
            inflow.consume(inflow.readable());
        }
        if (!finished && inflow.isFinished()) {
            finished = true;
            out.raise(Notice.END_SEEN);
            owner.finished();
        }
        out.pump();
        owner.changed();
    }

    /** There may be room again. */
    void sent() {
        owner.changed();
    }

    // Failing. The connection may not be closed from within its own calls, so a timer does that.

    /** An operation failed. What the peer had sent by then still counts. */
    void falter(Failure cause) {
        if (failure == null) {
            failure = cause.code() == ErrorCode.ACCESS_DENIED
                    ? new Failure(ErrorCode.DISCONNECTED, peer + " closed its ring")
                    : cause;
            stopSending();
            doom.schedule(LAST_ARRIVALS_NANOS);
        }
    }

    /** Nothing more from the peer can be trusted. */
    void abort(Failure cause) {
        if (!deaf) {
            deaf = true;
            failure = cause;
            stopSending();
            doom.schedule(0);
            if (cause.code() == ErrorCode.PROTOCOL) {
                RstreamDomain.LOG.warn("dropping " + peer + ": " + cause.message());
            }
        }
    }

    void lose(Failure cause, byte[] data) {
        if (!over) {
            Failure first = deaf && failure != null ? failure : cause;
            failure = first;
            boolean exited = peerParted && !deaf && PEER_GONE.contains(cause.code());
            disconnect();
            if (exited && !finished && inflow.isAtRest()) {
                finished = true;
                owner.finished();
            }
            owner.lost(first, data);
        }
    }

    private void stopSending() {
        if (outflow != null) {
            outflow.stop();
        }
    }

    private void disconnect() {
        over = true;
        deaf = true;
        stopSending();
        doom.cancel();
        if (receives != null) {
            receives.stop();
        }
        if (connection != null) {
            connection.close();
        }
    }

    // What core asks.

    @Override
    public Address address() {
        return Objects.requireNonNull(connection).address();
    }

    @Override
    public StreamOptions options() {
        return options;
    }

    @Override
    public int readable() {
        return inflow.readable();
    }

    @Override
    public void peek(ByteBuffer target, int offset, int length) {
        inflow.peek(target, offset, length);
    }

    @Override
    public void consume(int length) {
        inflow.consume(length);
        if (inflow.owesNotice()) {
            advance();
        }
    }

    @Override
    public void shutdownInput() {
        inputShut = true;
        advance();
    }

    @Override
    public int writable() {
        return outflow == null ? 0 : outflow.writable();
    }

    @Override
    public void write(ByteBuffer source, int offset, int length, boolean more) {
        Objects.requireNonNull(outflow).write(source, offset, length, more);
    }

    @Override
    public boolean hasBacklog() {
        return outflow != null && outflow.hasBacklog();
    }

    @Override
    public void shutdownOutput() {
        outputShut = true;
        if (outflow != null) {
            outflow.raise(Notice.END);
            outflow.pump();
        }
    }

    @Override
    public void part() {
        parting = true;
        if (outflow != null) {
            outflow.part();
            outflow.pump();
        }
        if (connection != null && !over) {
            connection.part();
        }
    }

    @Override
    public boolean drained() {
        // A caller that was accepted is owed the end, though the connection is not yet up on this side.
        return failure != null || (outflow != null ? outflow.drained() : caller == null || !(outputShut || parting));
    }

    @Override
    public long progress() {
        return outflow == null || over ? 0 : outflow.progress();
    }

    @Override
    public boolean lostSends() {
        return failure != null && !finished && outflow != null && outflow.lostBytes();
    }

    @Override
    public void report(ObjLongConsumer<String> counters) {
        counters.accept("rstream.mirrored", own.mirrored() ? 1 : 0);
        if (outflow != null) {
            outflow.report(counters);
        }
        if (connection != null && !over) {
            connection.report(counters);
        }
    }

    @Override
    public void close() {
        try {
            if (!over) {
                disconnect();
            }
        } finally {
            rings.release();
        }
    }
}
