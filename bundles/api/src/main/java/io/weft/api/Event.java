package io.weft.api;

import org.jspecify.annotations.Nullable;

/** What an {@link EventQueue} reports. Immutable, but for the data arrays, which are the reader's own. */
@SuppressWarnings("ArrayRecordComponent") // Each event has one reader, who owns its array.
public sealed interface Event {
    /** A peer wants to connect to a passive endpoint. */
    record ConnectionRequested(ConnectionRequest request) implements Event {}

    /** A connection is up. The side that connected gets the data given to accept. */
    record Connected(Endpoint endpoint, byte[] data) implements Event {}

    /** A connection never came up. After a rejection, the data is what was given to reject. */
    record ConnectionFailed(Endpoint endpoint, Failure failure, byte[] data) implements Event {}

    /** A connection that was up has ended. */
    record Disconnected(Endpoint endpoint, Failure failure) implements Event {}

    /** A reliable-datagram endpoint is in contact with a peer. A peer that restarts goes down, then up. */
    record PeerUp(Endpoint endpoint, long peer, Address address) implements Event {}

    /** A reliable-datagram endpoint lost a peer, or could not reach it. Its pending operations have failed. */
    record PeerDown(Endpoint endpoint, long peer, Address address, Failure failure) implements Event {}

    /** Link sends to a peer on another rail, or on another version of it; on none, if the route is null. */
    record RouteChanged(
            Endpoint endpoint, long peer, @Nullable Route route) implements Event {}

    /** An endpoint or a passive endpoint ended with its provider. All that is left to do is to close it. */
    record Ended(Handle endpoint, Failure failure) implements Event {}
}
