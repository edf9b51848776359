package io.weft.provider.efa.rxr;

import io.weft.spi.Inbound;
import io.weft.spi.Rendezvous;
import io.weft.spi.support.Protocol;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A peer's request that outlasts its packet, with the bytes that came unasked. It is reused. Used under the gate. */
final class Request implements Rendezvous {
    final Packet packet = new Packet();

    /** The bytes that come with the request's own packets; null once they are in their place, or went straight there. */
    @Nullable
    ByteBuffer bytes;

    /** Its memory, once the inbox has lent that. */
    @Nullable
    Inbound target;

    int unasked;
    int gathered;

    /** The {@link Tiling} weight of what has been gathered. */
    long weight;

    /** Whether it stands for a write that the device has done, and has no packet. */
    boolean landed;

    boolean awaitsResend;

    private final Responder responder;

    Request(Responder responder) {
        this.responder = responder;
    }

    boolean isWhole() {
        return gathered == unasked;
    }

    @Override
    public void fetch(Inbound into) {
        responder.matched(this, into);
    }

    /** Whether that packet follows this request's READ_NACK, in which case the request goes on as its type. */
    boolean resumesWith(Packet resent) {
        if (!awaitsResend || resent.get(Field.MESSAGE_ID) != packet.get(Field.MESSAGE_ID)) {
            return false;
        }
        Protocol.require(resent.type.has(Field.CREDITS), "what follows a READ_NACK is not long-CTS");
        awaitsResend = false;
        packet.type = resent.type;
        return true;
    }
}
