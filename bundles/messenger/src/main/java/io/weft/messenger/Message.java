package io.weft.messenger;

import java.nio.charset.StandardCharsets;

/**
 * A message or request that has arrived. Immutable, but for the array, which is the handler's own.
 *
 * @param peer who sent it
 * @param tag what chose the handler
 * @param bytes its content
 */
@SuppressWarnings("ArrayRecordComponent") // Each message has one reader, who owns its array.
public record Message(Peer peer, long tag, byte[] bytes) {
    /** The content, read as UTF-8. */
    public String text() {
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
