package io.weft.api;

import org.osgi.annotation.versioning.ProviderType;

/** The completions of the last poll, by index. Not thread-safe: each polling thread uses a batch of its own. */
@ProviderType
public interface Completions {
    int size();

    /** What was given at the post; 0 for a remote write. */
    long context(int index);

    /** Bits of {@link CompletionFlags}. */
    int flags(int index);

    /** Bytes sent, received, read or written; for a peek or a discard, the message's length. */
    int length(int index);

    /** The tag of a tagged message. */
    long tag(int index);

    /** The remote completion data, if the flags have {@link CompletionFlags#REMOTE_DATA}. */
    long data(int index);

    /** The handle of the sender, or of the destination. */
    long peer(int index);

    /** Where a received message starts in the receive's buffer, or in its first one. */
    int offset(int index);
}
