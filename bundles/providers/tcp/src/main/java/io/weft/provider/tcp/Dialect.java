package io.weft.provider.tcp;

/** What the two ends of a connection have agreed to speak. */
enum Dialect {
    CONNECTED,
    /** Between reliable-datagram endpoints, of which one has no rendezvous. */
    EAGER,
    /** Between reliable-datagram endpoints that both have it. */
    RENDEZVOUS
}
