package io.weft.api;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an endpoint is bound to. A queue or address vector left null is made for the endpoint and closed with it.
 * Immutable: each {@code with} method returns a changed copy.
 *
 * @param local where to listen; null for the address in the hints, or else a free one that only this host reaches
 * @param completions where operations complete
 * @param receiveCompletions where receives and remote writes complete; null for {@code completions}
 * @param events where events go
 * @param addresses the names of peers
 * @param sharedReceives where receives are posted, in place of the endpoint; null for the endpoint
 * @param counters what counts which operations
 */
public record EndpointOptions(
        @Nullable Address local,
        @Nullable CompletionQueue completions,
        @Nullable CompletionQueue receiveCompletions,
        @Nullable EventQueue events,
        @Nullable AddressVector addresses,
        @Nullable SharedReceiveContext sharedReceives,
        Map<Counted, Counter> counters) {
    private static final EndpointOptions DEFAULTS = new EndpointOptions(null, null, null, null, null, null, Map.of());

    /** The operations that a counter can count. An atomic is a read if it fetches, and otherwise a write. */
    public enum Counted {
        SEND,
        RECEIVE,
        READ,
        WRITE,
        REMOTE_READ,
        REMOTE_WRITE
    }

    public EndpointOptions {
        counters = Map.copyOf(counters);
    }

    public static EndpointOptions defaults() {
        return DEFAULTS;
    }

    public EndpointOptions withLocal(@Nullable Address address) {
        return new EndpointOptions(
                address, completions, receiveCompletions, events, addresses, sharedReceives, counters);
    }

    public EndpointOptions withCompletions(CompletionQueue queue) {
        return new EndpointOptions(local, queue, receiveCompletions, events, addresses, sharedReceives, counters);
    }

    public EndpointOptions withReceiveCompletions(CompletionQueue queue) {
        return new EndpointOptions(local, completions, queue, events, addresses, sharedReceives, counters);
    }

    public EndpointOptions withEvents(EventQueue queue) {
        return new EndpointOptions(local, completions, receiveCompletions, queue, addresses, sharedReceives, counters);
    }

    public EndpointOptions withAddresses(AddressVector vector) {
        return new EndpointOptions(local, completions, receiveCompletions, events, vector, sharedReceives, counters);
    }

    public EndpointOptions withSharedReceives(SharedReceiveContext context) {
        return new EndpointOptions(local, completions, receiveCompletions, events, addresses, context, counters);
    }

    public EndpointOptions withCounter(Counter counter, Counted... operations) {
        Map<Counted, Counter> all = new HashMap<>(counters);
        for (Counted operation : operations) {
            all.put(operation, counter);
        }
        return new EndpointOptions(local, completions, receiveCompletions, events, addresses, sharedReceives, all);
    }
}
