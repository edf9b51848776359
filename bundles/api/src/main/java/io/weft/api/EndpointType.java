package io.weft.api;

/** How an endpoint relates to its peers. */
public enum EndpointType {
    /** Reliable, ordered messages to any number of peers, with no connection for the application to manage. */
    RELIABLE_DATAGRAM,
    /** Reliable, ordered messages to the one peer that it connected to or accepted. */
    CONNECTED,
    /** Messages that may be lost, duplicated or reordered. */
    DATAGRAM,
    /** A reliable stream of bytes to one peer. */
    STREAM
}
