package io.weft.spi;

import org.osgi.annotation.versioning.ConsumerType;

/**
 * Something that core polls for progress: a ring, a socket, a device queue. Used under the gate.
 *
 * <p>A source is hot, and polled at each turn, or cold, and costs nothing. Core cools one that has been idle, and all
 * before it sleeps. Readiness of its channel, {@link Watch#heat} and {@link Watch#signal} make it hot again.
 */
@ConsumerType
public interface Source {
    /** What an idle poll costs, which decides how soon a source is cooled. */
    enum Cost {
        /** A few reads of memory. */
        MEMORY,
        /** A system call, on the data path. */
        SYSCALL,
        /** Off the data path: cooled as soon as a poll finds nothing. */
        RARE
    }

    /** Does a bounded amount of work without blocking, and returns a count that is 0 only if there was none. */
    int poll();

    /**
     * Prepares to go cold: asks for a wake-up, fences, and looks for work once more.
     *
     * @return false if there is work, or no way to be woken, so that it stays hot
     */
    default boolean arm() {
        return true;
    }
}
