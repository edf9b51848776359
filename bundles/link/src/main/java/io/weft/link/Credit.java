package io.weft.link;

import io.weft.spi.Inbox;
import io.weft.spi.support.Protocol;
import java.util.Collection;

/**
 * What a receiver has allowed its peer to send: a limit on the bytes, from the session's start, that it might have to
 * hold. So it can always drain its rail. The window starts small and grows with use, so that idle peers promise little.
 */
final class Credit {
    private static final int SMALLEST_WINDOW = 64 << 10;
    private static final int LARGEST_WINDOW = 4 << 20;
    /** Shared by a domain's sessions, beyond the smallest window of each. */
    private static final int DOMAIN_WINDOWS = 16 << 20;

    private final Inbox inbox;
    private final Collection<Session> sessions;
    private long used;
    private int window = SMALLEST_WINDOW;

    long limit;

    Credit(Inbox inbox, Collection<Session> sessions) {
        this.inbox = inbox;
        this.sessions = sessions;
    }

    void use(int bytes) {
        used += bytes;
        Protocol.require(used <= limit, "it sent more than its credit");
    }

    boolean isLow() {
        return limit - used < window / 2;
    }

    /** Raises the limit if that gains enough to be worth a frame now, and returns whether it did. */
    boolean renew() {
        long room = Math.min(inbox.room(), window);
        if (room <= 0 || limit - used > room / 2 || room < SMALLEST_WINDOW / 4) {
            return false;
        }
        limit = used + room;
        int share = Math.max(SMALLEST_WINDOW, DOMAIN_WINDOWS / Math.max(1, sessions.size()));
        window = Math.min(Math.min(2 * window, LARGEST_WINDOW), share);
        return true;
    }

    /** Raises the limit by whatever room there is, and returns whether there was any. */
    boolean topUp() {
        long raised = used + Math.min(inbox.room(), window);
        boolean gained = raised > limit;
        limit = Math.max(limit, raised);
        return gained;
    }
}
