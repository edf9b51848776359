package io.weft.api;

import java.util.Map;

/** The figures that every provider's peers have, and that {@link FabricRegistry#totals} adds up. Immutable. */
public enum Metric {
    SENT_MESSAGES("sent.messages", "Messages sent"),
    SENT_BYTES("sent.bytes", "Bytes sent"),
    RECEIVED_MESSAGES("received.messages", "Messages received"),
    RECEIVED_BYTES("received.bytes", "Bytes received"),
    BACK_PRESSURE("back.pressure", "Operations refused because a queue was full"),
    UNEXPECTED_BYTES("unexpected.bytes", "Bytes that wait for a receive"),
    RETRANSMITS("retransmits", "Frames sent again"),
    SWAPS("swaps", "Moves to another rail"),
    PAUSES("pauses", "Times that there was no rail"),
    PAUSE_NANOS("pause.nanos", "Nanoseconds with no rail");

    private final String key;
    private final String description;

    Metric(String key, String description) {
        this.key = key;
        this.description = description;
    }

    /** Its name among a peer's counters, where a provider's own has the provider's name and a dot before it. */
    public String key() {
        return key;
    }

    public String description() {
        return description;
    }

    /** Whether it is a level, which may fall. Every other metric only grows. */
    public boolean isLevel() {
        return this == UNEXPECTED_BYTES;
    }

    /** Its value for one peer; 0 if the provider does not count it. */
    public long of(PeerStatus peer) {
        return of(peer.provider(), peer.counters());
    }

    /** Its value among the counters of one of that provider's peers. */
    public long of(String provider, Map<String, Long> counters) {
        return counters.getOrDefault(key, counters.getOrDefault(provider.split(":", 2)[0] + "." + key, 0L));
    }
}
