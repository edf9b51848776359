package io.weft.api;

/** What the completion of a send or write promises. */
public enum CompletionLevel {
    /** The buffer can be used again. The default. */
    INJECT,
    /** The peer's provider has the data. */
    TRANSMIT,
    /** The data is in the peer's receive buffer or region. */
    DELIVERY
}
