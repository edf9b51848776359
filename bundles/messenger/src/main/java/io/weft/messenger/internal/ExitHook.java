package io.weft.messenger.internal;

import io.weft.messenger.session.ConnectedPeer;
import io.weft.messenger.session.Exit;
import io.weft.messenger.threads.Threads;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds up the JVM's exit until what was sent has been delivered. Thread-safe. */
final class ExitHook {
    private static final Logger LOG = LoggerFactory.getLogger(ExitHook.class);
    private static final long POLL_NANOS = 1_000_000;

    private final Thread thread =
            new Thread(Threads.topGroup(), this::deliverBeforeExit, "weft-messenger-exit", 0, false);
    private final Collection<ConnectedPeer> sessions;

    /** Takes a live view of the sessions. */
    ExitHook(Collection<ConnectedPeer> sessions) {
        this.sessions = sessions;
    }

    void setWanted(boolean wanted) {
        try {
            if (wanted) {
                Runtime.getRuntime().addShutdownHook(thread);
            } else {
                Runtime.getRuntime().removeShutdownHook(thread);
            }
        } catch (IllegalStateException exiting) {
            LOG.debug("The JVM is exiting already", exiting);
        }
    }

    /** For all peers side by side. */
    private void deliverBeforeExit() {
        List<Exit> owed = sessions.stream().map(ConnectedPeer::beginExit).toList();
        while (!owed.isEmpty()) {
            LockSupport.parkNanos(POLL_NANOS);
            owed = owed.stream().filter(exit -> !exit.isOver()).toList();
        }
    }
}
