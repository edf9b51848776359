package io.weft.kit;

/**
 * A weaker outcome that a foreign wire protocol, library or device forces on a provider, and that its manual states.
 * The check still runs, and holds the provider to the weaker outcome.
 */
public enum Deviation {
    /** The wire has no error frame: a refused remote access ends in some error, and may end the connection. */
    NO_ERROR_FRAME,
    /** Receives go straight to the device: one that is too short fails with no data, and may end the connection. */
    RAW_RECEIVES,
    /** A foreign library holds the messages that wait for a receive, so Weft's limits do not bound them. */
    FOREIGN_BUFFERING,
    /** The protocol acknowledges a message when the peer's provider has it, even if no receive has taken it. */
    DELIVERY_BEFORE_MATCH,
    /** A connectionless endpoint hears of a peer's end only by sending to it. */
    SILENT_PEERS
}
