package io.weft.core.progress;

/** A condition on one domain's state. */
public interface Awaited {
    /** For any thread. */
    Progress progress();

    /** Whether the wait is over. Called under the gate, at each exit from it while a thread sleeps, so it is cheap. */
    boolean isOver();
}
