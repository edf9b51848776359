package io.weft.provider.efa.rxr;

import io.weft.spi.Inbox;
import io.weft.spi.support.Protocol;

/**
 * Bounds the requests that one Weft endpoint has sent to another and that have not reached its inbox, so that a
 * receiver never has to stop its device for one peer. RxR itself has no such thing. Used under the gate.
 */
final class Credit {
    static final int WINDOW = 1 << 20;

    private static final int RETURNED_TOGETHER = WINDOW / 4;

    // Running totals, which wrap.
    private int spent;
    private int returnedToUs;
    private int consumed;
    private int returnedByUs;

    /** The price of a request that brings so many bytes unasked. */
    static int cost(int bytes) {
        return bytes + Inbox.MESSAGE_OVERHEAD;
    }

    boolean covers(int bytes) {
        return spent - returnedToUs + cost(bytes) <= WINDOW;
    }

    void spend(int bytes) {
        spent += cost(bytes);
    }

    void returned(int total) {
        Protocol.require(spent - total >= 0, "it returned credit that was never spent");
        if (total - returnedToUs > 0) {
            returnedToUs = total;
        }
    }

    /** Notes that a request has reached the inbox, and returns whether the peer should hear of it. */
    boolean consume(int bytes) {
        consumed += cost(bytes);
        return consumed - returnedByUs >= RETURNED_TOGETHER;
    }

    int totalToReturn() {
        returnedByUs = consumed;
        return consumed;
    }
}
