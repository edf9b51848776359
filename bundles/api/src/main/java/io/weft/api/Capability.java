package io.weft.api;

/** What an endpoint can do. Providers declare these, and {@link Hints} ask for them. */
public enum Capability {
    MESSAGES,
    TAGGED,
    /** A posted receive can be cancelled. */
    CANCEL,
    /** A receive can name the one peer that it accepts. */
    DIRECTED_RECEIVE,
    /** A receive's completion names the sender. */
    SOURCE,
    /** A send or write can carry a value to the target's completion. */
    REMOTE_DATA,
    /** One receive buffer can take many messages. */
    MULTI_RECEIVE,
    /** A tagged message can be peeked at, claimed and discarded. */
    PEEK,
    /** Endpoints can share a {@link SharedReceiveContext}. */
    SHARED_RECEIVE,
    /** Sends can complete at {@link CompletionLevel#TRANSMIT} and {@link CompletionLevel#DELIVERY}. */
    COMPLETION_LEVELS,
    /** Reads and writes of a peer's {@link MemoryRegion}. */
    RMA,
    /** The target can count remote accesses to its regions. */
    RMA_EVENTS,
    /** The application can choose a region's key and its addressing. */
    REGION_KEYS,
    ATOMICS,
    MULTICAST,
    /** Peers can be on other hosts. */
    REMOTE_PEERS,
    /** Traffic can be protected by mutual TLS. */
    TLS,
    /** Domains and regions can have an {@link AuthorizationKey}. */
    AUTHORIZATION_KEYS,
    /** {@link AtomicOp#BITWISE_XOR} can take comparands: the bits of the target to keep before the XOR. */
    AND_XOR
}
