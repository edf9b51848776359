package io.weft.api;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The address of a {@link ScalableEndpoint}: where each of its contexts is reached. Immutable.
 *
 * @param contexts one address for each context, in order
 */
public record ScalableAddress(List<Address> contexts) {
    public ScalableAddress {
        contexts = List.copyOf(contexts);
        if (contexts.isEmpty() || contexts.size() > ScalableEndpoint.MAX_CONTEXTS) {
            throw new IllegalArgumentException(
                    "a scalable endpoint has 1 to " + ScalableEndpoint.MAX_CONTEXTS + " contexts");
        }
    }

    /** Reads what {@link #toString} wrote. */
    public static ScalableAddress parse(String text) {
        return new ScalableAddress(
                Stream.of(text.split(",")).map(Address::parse).toList());
    }

    @Override
    public String toString() {
        return contexts.stream().map(Address::toString).collect(Collectors.joining(","));
    }
}
