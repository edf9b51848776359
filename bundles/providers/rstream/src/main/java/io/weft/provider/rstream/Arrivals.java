package io.weft.provider.rstream;

import io.weft.api.ErrorCode;
import io.weft.api.Failure;
import io.weft.api.Route;
import io.weft.api.WeftException;
import io.weft.spi.Header;
import io.weft.spi.Inbound;
import io.weft.spi.Inbox;
import io.weft.spi.StreamTransport;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The inbox of a stream's connection. It defers nothing: the window and the credits bound what can arrive. */
final class Arrivals implements Inbox {
    private static final byte[] NO_DATA = {};

    /** A notice that arrives piece by piece. It is complete before the next is presented. */
    private final class Partial extends Inbound {
        final ByteBuffer notice = Notice.newBuffer();

        @Override
        public void complete() {
            if (failure != null) {
                stream.abort(failure);
            } else {
                stream.hear(notice, 0, bytes.length());
                stream.advance();
            }
        }
    }

    /** Has no room, so that the bytes are dropped. */
    private static final class Refused extends Inbound {
        Refused() {
            failure = new Failure(ErrorCode.ACCESS_DENIED, "the stream takes nothing more");
        }

        @Override
        public void complete() {}
    }

    private final RingStream stream;
    private final Inflow inflow;
    private final StreamTransport.Owner owner;
    private final Partial partial = new Partial();

    Arrivals(RingStream stream, Inflow inflow, StreamTransport.Owner owner) {
        this.stream = stream;
        this.inflow = inflow;
        this.owner = owner;
    }

    @Override
    public boolean deliver(Header message, ByteBuffer source, int offset) {
        stream.hear(source, offset, message.length);
        stream.advance();
        return true;
    }

    @Override
    public Inbound begin(Header header) {
        try {
            if (stream.isDeaf()) {
                return new Refused();
            } else if (header.kind == Header.WRITE) {
                return inflow.beginWrite(header);
            }
            Protocol.require(header.kind == Header.MESSAGE, "it asked to read from a stream");
            Protocol.require(header.length <= Notice.MAX_SIZE, "a notice has a bad length");
            partial.bytes.set(partial.notice, 0, header.length);
            return partial;
        } catch (WeftException violation) {
            stream.abort(violation.failure());
            return new Refused();
        }
    }

    @Override
    public boolean written(Header header) {
        stream.abort(Protocol.violation("a write carries remote data").failure());
        return true;
    }

    @Override
    public void connected(byte[] data) {
        stream.connected(data);
    }

    @Override
    public @Nullable String peerName() {
        return owner.peerName();
    }

    @Override
    public void routed(@Nullable Route route) {
        owner.routed(route);
    }

    @Override
    public void rejected(byte[] data) {
        stream.lose(new Failure(ErrorCode.REJECTED, stream.peer() + " refused the connection"), data);
    }

    @Override
    public void lost(Failure cause) {
        stream.lose(cause, NO_DATA);
    }
}
